"""`engram doctor`: what is wrong with this machine, its parts or its connection, and what to do about it."""
