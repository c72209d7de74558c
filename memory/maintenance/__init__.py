"""Housekeeping, checks, status and rebuilding the indexes."""
