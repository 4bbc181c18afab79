"""The catalog as JSON and CSV: single objects, streamed lists, backups and curation files."""
