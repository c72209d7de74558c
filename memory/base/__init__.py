"""Helpers that know nothing of records: syncing files, opening pictures, and the heavy worker."""
