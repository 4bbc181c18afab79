"""Search: by SQL for the smaller lists, and in memory for the patches."""
