"""Reads the patching code and the replacements for what they ask of upstream objects."""
