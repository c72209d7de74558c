"""Conversations with Claude Code: kept word for word, distilled, and given back at the next start."""
