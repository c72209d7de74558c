"""Nearest neighbours: the vectors in SQLite, and their index in Chroma."""
