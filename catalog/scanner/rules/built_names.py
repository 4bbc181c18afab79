"""A swap whose new class is looked up by a name built from the old one: `f"Fast{type(m).__name__}"`."""

import re
from dataclasses import replace

from catalog.scanner.rules.tested_objects import on_class
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import HOLE, Class, Const, Ref, Text, Unknown, options

_BUILT_NAME = re.compile(rf"(\w*){HOLE}(\w*)")


def expanded(frame: Frame, store: Store) -> list[Store]:
    """Return a swap for each of the project's classes that the name can spell, or else the store itself."""
    if store.idiom != "class-swap" or store.class_name or type(store.owner) is not Unknown or not store.value:
        return [store]
    naming, found = frame.machine.knowledge.naming, []
    for prefix, suffix in _affixes(store):
        for path, outline in frame.machine.project.outlines.items():
            for name, place in outline.classes.items():
                original = name[len(prefix) : len(name) - len(suffix)]
                if name != prefix + original + suffix or not naming.of_class(original):
                    continue
                frame.machine.load(path)
                if type(kind := frame.machine.facts.definitions.get(place)) is Class:
                    bases = (each for each in kind.bases if type(each) is Ref)
                    base = next(
                        (each for each in bases if each.dotted.endswith(f".{original}")), Const(original)
                    )
                    swap = on_class(frame, replace(store, value=kind), base, "")
                    found.append(replace(swap, site=place, written=original))
    return found or [store]


def _affixes(store: Store) -> set[tuple[str, str]]:
    """Return what stands before and after the unknown part in the names by which the value was looked up."""
    lookups = (each for _, each in options(store.value) if type(each) is Unknown) if store.value else ()
    patterns = (
        _BUILT_NAME.fullmatch(part.pattern) for each in lookups for part in each.parts if type(part) is Text
    )
    return {(match[1], match[2]) for match in patterns if match and len(match[1] + match[2]) > 1}
