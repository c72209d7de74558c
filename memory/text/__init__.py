"""Text as keyword terms, passages, key phrases and excerpts. No database."""
