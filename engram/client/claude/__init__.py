"""Setting up Claude Code and Claude Desktop, and undoing it."""
