"""The parts of a target's dotted name."""

# Sets an edited checkout apart, in an index, from the release whose version it still has.
LOCAL_LABEL = "+local"


def library_of(name: str) -> str:
    """Return the top-level package of a dotted name, a registry's item or a route."""
    return name.partition(".")[0].partition("[")[0].partition("(")[0]


def without_key(target: str) -> str:
    """Return `REGISTRY` for `REGISTRY[key]`. The index knows a registry, but not its keys."""
    return target.partition("[")[0]
