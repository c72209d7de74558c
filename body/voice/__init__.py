"""The voice: a queue of utterances, synthesised and played in a worker."""
