"""Things in pictures: where the detectors saw them, and the ones that the owner has taught by name."""
