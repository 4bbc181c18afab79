"""What each page shows, arranged for its template."""
