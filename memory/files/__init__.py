"""What happens to a file after it is stored: reading it in the heavy worker, describing it, and showing it."""
