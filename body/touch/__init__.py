"""The touch pad: edges in, contacts and gestures out."""
