"""Spoken commands: from a transcribed sentence to what is done and what is said back."""
