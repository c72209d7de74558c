"""The ring of lights: moods, patterns and the layers that cover them."""
