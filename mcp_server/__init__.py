"""MCP tools and HTTP routes. Thin: parse, call, render."""
