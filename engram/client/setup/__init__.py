"""Setting up Claude Code and Claude Desktop on this machine, and undoing that."""
