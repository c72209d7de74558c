"""Models that run elsewhere, behind an endpoint that the owner has set."""
