"""Reminders and standing watches: promises that are kept with no Claude running."""
