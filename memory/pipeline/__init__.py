"""The background jobs on stored records: reading files, describing pictures and embedding."""
