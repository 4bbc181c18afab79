"""Compare the parameters of a replacement with those of its original."""
