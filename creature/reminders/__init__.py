"""Timed reminders and sensor triggers. They fire even when Claude is not running."""
