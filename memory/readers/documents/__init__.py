"""Readers of files that hold text."""
