"""Making and checking a backup from a client."""
