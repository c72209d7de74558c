"""Backups: making one, restoring it, merging it, and saving what a damaged database still holds."""
