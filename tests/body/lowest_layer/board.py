"""Blinka's pin names."""

from types import SimpleNamespace

D4 = SimpleNamespace(id=4)
