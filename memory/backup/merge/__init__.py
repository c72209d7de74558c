"""Joining another data folder to the running memory.

"Ours" is the running memory and "theirs" the other. Work is done in short transactions, and whatever is here already
is recognised, so a merge that was cut short is simply run again.
"""
