"""The six parts of the body."""
