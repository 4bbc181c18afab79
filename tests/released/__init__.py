"""What each release stored and offered. `python -m tests.released.record` adds a release; none is ever edited."""
