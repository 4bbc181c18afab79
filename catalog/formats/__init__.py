"""Read and write lists, backups and pastes, and check the values in them."""
