"""Text to what it looks like, whatever characters spell it."""
