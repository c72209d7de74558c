"""The microphone: one recording at a time, as 16 kHz mono samples that are kept only in RAM."""
