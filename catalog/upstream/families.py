"""The model packages of transformers, and the model classes in them."""

import re
from collections import defaultdict
from collections.abc import Callable

from catalog.upstream.bindings import SELF
from catalog.upstream.database import Database, ScopePath, Timeline, extent
from catalog.upstream.symbols import ModelClass

TRANSFORMERS = "transformers"

_FAMILY = re.compile(r"transformers\.models\.(?:deprecated\.)?(?!(?:auto|deprecated)\b)([a-z]\w*)(?:[.\[]|$)")
_OTHER_FRAMEWORK = re.compile(r"\.modeling_(?:tf|flax)_")


def family_of(dotted: str) -> str | None:
    """Return the model package that a name lies in. A deprecated family keeps its name; `auto` is none."""
    found = _FAMILY.match(dotted)
    return found[1] if found else None


def family_timelines(database: Database) -> list[tuple[str, Timeline]]:
    """Return each model package of transformers, with the releases that have it."""
    packages = database.everywhere(SELF, "transformers.models.*", SELF)
    return [
        (family, timeline)
        for place, timeline in packages.items()
        if (family := family_of(place.module)) and place.module.endswith(f".{family}")
    ]


def find_model_classes(
    database: Database, exported: Callable[[str, str], str | None]
) -> dict[str, ModelClass]:
    """Return every concrete PyTorch model.

    `exported` gives a top-level name's canonical path in a release.
    """
    versions = database.versions.get(TRANSFORMERS, [])
    classes = {
        place: timeline
        for place, timeline in database.everywhere(SELF, "transformers.models.*.modeling_*", "?*").items()
        if family_of(place.module) and not _OTHER_FRAMEWORK.search(place.module)
    }
    extents: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for place in _descendants(classes, "PreTrainedModel"):
        if not place.scope.lower().endswith("pretrainedmodel") and "." not in place.scope:
            extents[place.scope][place.dotted()] = extent(classes[place], len(versions))
    found = {}
    for name, places in sorted(extents.items()):
        first, last = min(first for first, _ in places.values()), max(last for _, last in places.values())
        newest = sorted(path for path in places if places[path][1] == last)
        public = exported(name, versions[last]) if len(newest) > 1 else None
        path = public if public and public in newest else newest[0]
        found[name] = ModelClass(path, family_of(path) or "", versions[first], versions[last])
    return found


def _descendants(classes: dict[ScopePath, Timeline], root: str) -> set[ScopePath]:
    """Return the classes that derive from the class named `root` in any release.

    Bases are matched by name, which is enough here and needs no look-up for each release.
    """
    children = defaultdict(list)
    for place, timeline in classes.items():
        for base in {base for _, binding in timeline if binding for base in binding.bases}:
            local = base.startswith(":")
            children[place.module if local else "", base.replace(":", ".").rpartition(".")[2]].append(place)
    found: set[ScopePath] = set()
    pending = children["", root]
    while pending:
        if (place := pending.pop()) not in found:
            found.add(place)
            pending += children.pop(("", place.scope), []) + children.pop(place, [])
    return found
