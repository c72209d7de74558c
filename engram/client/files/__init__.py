"""Uploading and exporting files."""
