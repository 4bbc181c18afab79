"""The checks, one in each file.

Each has a function `check`. Most take a site, its package and the releases at hand, and return a finding or
None.
"""
