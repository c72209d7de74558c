"""Coding conversations for the distiller, model-written and model-labelled.

Each is its turns, its decisions and fixes, and its routine. A decision or fix is a few words that must stand together
on one line of the next start context; a routine read or listing is a text that must be nowhere in it.
"""
