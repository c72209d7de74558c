"""The two opt-in ways out of the machine: a webhook and a command."""
