"""The `engram` command: settings, wiring, and the clients of the daemon."""

__version__ = "0.2.0"
