"""`engram import`: other programs' data, recognised by its content. Begin at `readers.py`."""
