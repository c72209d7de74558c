"""The ring of lights: moods, patterns and the layers that decide which one shows."""
