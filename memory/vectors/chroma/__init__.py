"""The Chroma index, in a local worker or on a server."""
