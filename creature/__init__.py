"""Joins the body to the memory: pictures and touches are stored, reflexes run, and reminders fire."""

from creature._creature import Creature

__all__ = ["Creature"]
