"""The offered Python API, and whether a call written for a release still fits.

1.0.0 offered every public name in `catalog`. Later releases offer `catalog.public`.
"""

import dataclasses
import inspect
import pkgutil

from catalog import public
from catalog.domain.signature import ParameterKind, Signature
from catalog.public import results


def offered_functions():
    """Each as `module:name`, with its parameters. A class has none."""
    things = {name: getattr(public, name) for name in public.__all__}
    return {
        f"catalog.public:{name}": None if inspect.isclass(thing) else str(Signature.from_function(thing))
        for name, thing in things.items()
    }


def offered_members():
    """The class and the name of each field and property of a result."""
    for name, kind in inspect.getmembers(results, dataclasses.is_dataclass):
        yield from ((name, field.name) for field in dataclasses.fields(kind))
        yield from ((name, member) for member, value in vars(kind).items() if isinstance(value, property))


def still_works(name, parameters):
    try:
        thing = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return parameters is None or takes_the_same(Signature.parse(parameters), Signature.from_function(thing))


def takes_the_same(before, now):
    """Nothing has gone, moved or lost its default, and whatever is new is optional."""
    old, new = ({each.label: each for each in side.parameters} for side in (before, now))
    positional = [each.label for each in before.parameters if each.kind <= ParameterKind.POSITIONAL]
    kept = all(
        label in new and new[label].kind == each.kind and new[label].has_default >= each.has_default
        for label, each in old.items()
    )
    optional = all(each.has_default or each.is_variadic for label, each in new.items() if label not in old)
    return kept and optional and now.labels[: len(positional)] == positional
