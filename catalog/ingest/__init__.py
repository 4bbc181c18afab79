"""Every write to the catalog: loads, scans and curators' edits."""
