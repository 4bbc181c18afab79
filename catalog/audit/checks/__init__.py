"""One check a file. Those of one site take it, its package and the releases at hand."""
