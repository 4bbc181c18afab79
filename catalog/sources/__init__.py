"""Open folders, archives, git commits and wheels as trees of files. Nothing in them is run."""
