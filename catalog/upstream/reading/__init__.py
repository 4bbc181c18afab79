"""Source text to bindings, without running it."""
