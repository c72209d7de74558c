"""Downloading and converting models. For the heavy worker alone."""
