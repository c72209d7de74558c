"""The daemon's process: starting, serving and stopping."""
