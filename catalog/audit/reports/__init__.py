"""Arrange findings for a reader: a report, a grid, a strip, or the impact of a change."""
