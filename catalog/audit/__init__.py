"""Check the scans of patching packages against the symbol index, and report the findings."""
