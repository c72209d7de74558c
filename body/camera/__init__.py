"""The camera: one picture at a time, under a deadline."""
