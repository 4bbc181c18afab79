"""How far a scan goes. docs/scanner.md explains each limit."""

CALL_DEPTH = 8
IMPORT_DEPTH = 30
CALLER_DEPTH = 4
PYTHON_FRAMES = 4000
# Past this many steps, a function is followed only where it handles code or upstream names.
CURIOUS_STEPS = 2000
STEPS_PER_FUNCTION = 100_000
STEPS_PER_SCAN = 5_000_000
TABLE_ENTRIES = 1000
ALTERNATIVES = 256
TEXT_LENGTH = 2000
NAME_LENGTH = 300
CONDITION_LEAVES = 12
WRITES_PER_FUNCTION = 10_000
# Syntax trees take about 30 times the space of their source. Past this, long functions are parsed on demand.
KEPT_SOURCE_BYTES = 8 * 1024**2
SCANS_AT_ONCE = 4
CACHED_SCANS = 500


class Exhausted(Exception):
    """One function or module used up its steps."""
