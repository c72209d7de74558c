"""Capturing Claude Code's conversations, live through hooks and afterwards from transcripts.

A hook runs after every tool call, so what it imports is counted in milliseconds: only `spool_sender`,
`activity_reporter`, `uploads` and `wake_listener` may load the HTTP client, and `hook` imports them late.
Even `typing` would be a tenth of the time, which is why modules on that path set `TYPE_CHECKING` themselves.
"""
