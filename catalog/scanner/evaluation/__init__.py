"""Interpret a project's code on abstract values, and show the rules each store, call and table row."""
