"""From passages to vectors, and from a vector to its neighbours. All of it can be made again."""
