"""What Claude is told unasked: the briefing at a start, and recall at a prompt."""
