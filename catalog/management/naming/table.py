"""Build the table of model names that ships with the project."""

import json
import re
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.management.naming.classes import KnownClasses
from catalog.management.naming.sources import READERS, Pair
from catalog.sources.wheels import fetch_wheel

OWN_ORIGIN = "Patch Atlas's own list (model-labelled)"
_HUB_ID = re.compile(r"[\w.-]+/[\w.-]+")


@dataclass(frozen=True)
class NameSource:
    """A release of a package whose wheel pairs checkpoints with architectures."""

    package: str
    version: str
    # If given, only these owners' checkpoints are taken.
    owners: frozenset[str] | None

    def takes(self, hub_id: str) -> bool:
        return self.owners is None or hub_id.partition("/")[0] in self.owners


@dataclass(frozen=True)
class Plan:
    """What the table is built from. Where two sources disagree, the earlier one wins."""

    checkpoints: list[Pair]
    sources: list[NameSource]
    # Patterns of ids that a source has wrong.
    left_out: list[str]
    # Patterns of ids that may differ from the models that they are named after, and so teach no name.
    copies: list[str]


def read_plan(path: Path) -> Plan:
    try:
        plan = json.loads(path.read_bytes())
        sources = [
            NameSource(
                each["package"], each["version"], frozenset(each["owners"]) if "owners" in each else None
            )
            for each in plan["sources"]
        ]
        own = [(str(hub_id), name) for name, ids in plan["checkpoints"].items() for hub_id in ids]
        left_out, copies = (list(map(str, plan[field])) for field in ("left_out", "copies"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a readable plan of model names: {error!r}.") from error
    if unknown := [source.package for source in sources if source.package not in READERS]:
        raise InputError(f"{path} names {unknown[0]}, but only {', '.join(READERS)} can be read.")
    return Plan(own, sources, left_out, copies)


def build_table(plan: Plan, classes: KnownClasses, wheel_cache: Path) -> str:
    """Return the text of the table. Ids whose architecture has no family are left out."""
    for hub_id, architecture in plan.checkpoints:
        if architecture not in classes.families or not _HUB_ID.fullmatch(hub_id):
            raise InputError(
                f"{hub_id} ({architecture}) must be OWNER/NAME, of an architecture with a family."
            )
    origins = {OWN_ORIGIN: plan.checkpoints}
    for source in plan.sources:
        origins[f"{source.package} {source.version}"] = [
            (hub_id, architecture)
            for hub_id, architecture in _read_source(source, classes, wheel_cache)
            if architecture in classes.families
            and _HUB_ID.fullmatch(hub_id)
            and (source.takes(hub_id) or _matches(hub_id, plan.copies))
            and not _matches(hub_id, plan.left_out)
        ]
    seen: set[str] = set()
    groups: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for origin, pairs in origins.items():
        for hub_id, architecture in pairs:
            if hub_id.lower() not in seen:
                seen.add(hub_id.lower())
                groups[architecture, origin, _matches(hub_id, plan.copies)].append(hub_id)
    checkpoints = [
        {"architecture": name, "family": classes.families[name], "origin": origin}
        | ({"copies": True} if copies else {})
        | {"ids": sorted(ids)}
        for (name, origin, copies), ids in sorted(groups.items())
    ]
    main = dict(sorted(classes.main.items())) | _commonest_classes(checkpoints)
    return _as_text(list(origins), main, checkpoints)


def _read_source(source: NameSource, classes: KnownClasses, wheel_cache: Path) -> list[Pair]:
    path = fetch_wheel(source.package, source.version, wheel_cache)
    try:
        with zipfile.ZipFile(path) as wheel:
            pairs = list(READERS[source.package](wheel, classes))
    except (zipfile.BadZipFile, LookupError, SyntaxError, ValueError) as error:
        raise InputError(f"{path.name} does not list models as expected: {error!r}.") from error
    if not pairs:
        raise InputError(f"{path.name} does not list models as expected: none was found.")
    return pairs


def _matches(hub_id: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(hub_id, pattern) for pattern in patterns)


def _commonest_classes(checkpoints: list[Json]) -> dict[str, str]:
    """Return the architecture that most checkpoints of each family have."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for group in checkpoints:
        counts[group["family"]][group["architecture"]] += len(group["ids"])
    return {family: count.most_common(1)[0][0] for family, count in counts.items()}


def _as_text(origins: list[str], main: dict[str, str], checkpoints: list[Json]) -> str:
    """Return the table as JSON with each id on a line of its own, so that a rebuild gives a readable diff."""
    groups = ",\n".join(
        json.dumps(group | {"ids": []}).removesuffix("[]}") + json.dumps(group["ids"], indent=1) + "}"
        for group in checkpoints
    )
    return (
        f'{{"format": 1,\n"origins": {json.dumps(origins)},\n'
        f'"families": {json.dumps(main, indent=0)},\n"checkpoints": [\n{groups}\n]}}\n'
    )
