"""Read the attachments that a mail client shows, or opens at a click."""
