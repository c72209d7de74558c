"""Helpers for the installed systemd service."""
