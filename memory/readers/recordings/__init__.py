"""Readers of sound and video."""
