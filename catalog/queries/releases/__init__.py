"""What changed between releases, upstream and in the projects, and whom that affects."""
