"""One repository's evidence in memory. It knows no database, so fixtures are built with it too."""
