"""`engram mcp`: the bridge from standard input and output to the daemon."""
