"""Whether and when a line runs, for which models, and what becomes of its error."""
