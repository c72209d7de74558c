"""Watching the room: which periodic frames to store, and which triggers they fire."""
