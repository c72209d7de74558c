"""Listening: what starts it, what ends it, and what is done with the words."""
