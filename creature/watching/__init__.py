"""Watching the room: which glances are worth keeping, and what they show."""
