"""The two optional channels that send events off the machine: a webhook and a command."""
