"""Read-only answers that are not searches."""
