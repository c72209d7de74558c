"""`engram doctor`: what is wrong with this machine, its parts or the way to its daemon, and what to do about it."""
