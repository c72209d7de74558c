"""Observations and summaries, made from conversations."""
