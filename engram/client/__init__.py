"""Clients of the daemon. Only the standard library, so that a laptop needs nothing but Python."""
