"""Match a pasted crash to the findings that would raise it."""
