"""How far a scan goes. docs/scanner.md explains each limit."""

CALL_DEPTH = 8
IMPORT_DEPTH = 30
CALLER_DEPTH = 4
# How far mentions are followed back to a model's name, and how many functions may mention one name.
TIE_DEPTH = 12
TIE_MENTIONS = 80
# The same, for the way back to what a user calls.
WAY_DEPTH = 8
WAY_MENTIONS = 12
# Code that serves more families than this serves every model.
FAMILIES_PER_TIE = 24
FAMILIES_PER_BASE_CLASS = 5
FAMILIES_PER_SHARED_TARGET = 5
# How deep a replacement's helpers are read, how many uses are kept, and under how many conditions each.
HELPER_DEPTH = 4
USES_PER_ROUTINE = 5000
WAYS_TO_A_USE = 3
PYTHON_FRAMES = 4000
# Past this many steps, a function is followed only where it handles code or upstream names.
CURIOUS_STEPS = 2000
STEPS_PER_FUNCTION = 100_000
STEPS_PER_SCAN = 5_000_000
TABLE_ENTRIES = 1000
ALTERNATIVES = 256
TEXT_LENGTH = 2000
NAME_LENGTH = 300
# A key of a patch mapping: the classes that it may match, and the ways in which it may fit one name.
CLASSES_PER_PATTERN = 24
WAYS_PER_PATTERN = 2000
CONDITION_LEAVES = 12
GUARDS = 32
WRITES_PER_FUNCTION = 10_000
# Syntax trees take about 30 times the space of their source. Past this, long functions are parsed on demand.
KEPT_SOURCE_BYTES = 8 * 1024**2
SCANS_AT_ONCE = 4
CACHED_SCANS = 500


class Exhausted(Exception):
    """One function or module used up its steps."""
