"""What joins the body to the memory: a look becomes a record, a pat gets a wag."""

from creature._creature import Creature

__all__ = ["Creature"]
