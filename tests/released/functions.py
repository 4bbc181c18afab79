"""The public functions and classes of `catalog`, and whether a call written for a release still fits."""

import importlib
import inspect
import pkgutil

import catalog
from catalog.domain.signature import ParameterKind, Signature


def public_functions():
    """Each as `module:name`, with its parameters. A class has none; its own methods follow it."""
    found = {}
    for each in pkgutil.walk_packages(catalog.__path__, "catalog."):
        if ".migrations" not in each.name:
            found.update(_defined_in(importlib.import_module(each.name), each.name, f"{each.name}:"))
    return found


def _defined_in(holder, module, prefix):
    for name in vars(holder):
        thing = getattr(holder, name, None) if name == "__init__" or not name.startswith("_") else None
        if getattr(thing, "__module__", None) != module:
            continue
        if inspect.isroutine(inspect.unwrap(thing)) and callable(thing):
            yield prefix + name, str(Signature.from_function(thing))
        elif inspect.isclass(thing) and inspect.ismodule(holder):
            yield prefix + name, None
            yield from _defined_in(thing, module, f"{prefix}{name}.")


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
