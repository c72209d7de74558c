"""Helpers that know nothing of records: the clock, HTTP, pictures and the heavy worker."""
