"""A mail's bytes to its parts and their headers."""
