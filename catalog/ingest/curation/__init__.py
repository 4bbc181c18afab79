"""What curators write: edits, additions and their undoing, and decisions from other catalogs."""
