"""The vocabulary that every layer shares, as small types and plain functions."""
