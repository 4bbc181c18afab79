"""Tell how a user comes to a write: through which calls and options, and on which hardware."""
