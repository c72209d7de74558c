"""Joining another data folder to the running memory.

"Local" is the running memory, and "source" the backup or the salvaged database. Transactions are short, and what is
already here is recognised, so a merge that was cut short is simply run again.
"""
