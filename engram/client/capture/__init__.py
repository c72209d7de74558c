"""Capturing Claude Code's conversations, live through hooks and afterwards from transcripts.

A hook runs after every tool call, so what it imports is counted in milliseconds: only `courier`, `herald`,
`importer`, `uploads` and `waiter` may load the HTTP client, and `hook` imports what it needs of them late.
Even `typing` would be a tenth of the time, which is why modules on that path set `TYPE_CHECKING` themselves.
"""
