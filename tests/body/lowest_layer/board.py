"""Blinka's pin names."""

D4 = 4
