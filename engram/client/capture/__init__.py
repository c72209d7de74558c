"""Capturing Claude Code's conversations, live through hooks and afterwards from transcripts.

A hook runs after every tool call, so what it imports is counted in milliseconds: only `courier`, `importer` and
`uploads` may load the HTTP client, and `hook` imports `courier` late.
"""
