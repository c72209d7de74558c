"""Benchmarks. Each runs the shipped daemon with default settings: `python -m bench.NAME`."""
