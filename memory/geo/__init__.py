"""Towns and distances. No database and no network."""
