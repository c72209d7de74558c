"""The truth: SQLite, and the files beside it."""
