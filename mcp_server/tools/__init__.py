"""The MCP tools, a module for each family."""
