"""What each release stored and offered, never edited. `python -m tests.released.record` adds one."""
