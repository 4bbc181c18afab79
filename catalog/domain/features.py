"""The rules by which a patch joins one of its project's features."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import translate
from functools import lru_cache
from typing import Any

from catalog.domain.paths import package_path

Json = Mapping[str, Any]
RULE_FIELDS = ("path", "function", "option", "target", "replacement")


def claims(feature: Json, patch: Json) -> bool:
    """Whether one of the feature's `rules` matches the patch, and none of those under `except`."""
    return any(matches(rule, patch) for rule in feature.get("rules", ())) and not any(
        matches(rule, patch) for rule in feature.get("except", ())
    )


def matches(rule: Json, patch: Json) -> bool:
    """Whether every field of a rule fits. Each is a pattern, or a list of them, in which `*` is any text."""
    return all(any(map(pattern_of(given).match, _texts(patch, field))) for field, given in rule.items())


def pattern_of(given: str | list[str]) -> re.Pattern[str]:
    """Return one expression for a rule's pattern, or for its list of them."""
    return _compiled(given) if isinstance(given, str) else _compiled(*given)


def _texts(patch: Json, field: str) -> Iterable[str]:
    """Return what a rule's field is compared with."""
    if field == "path":
        return patch["path"], package_path(patch["path"])
    if field == "option":
        return _option_names(patch.get("conditions") or ())
    if field == "target":
        return (patch["target"] or patch["written"],)
    return (patch.get(field) or "",)


def _option_names(conditions: Iterable[Json]) -> Iterator[str]:
    """Yield the options that must be on, or have some value, but not those that must be off."""
    for condition in conditions:
        if condition["kind"] == "option" and condition.get("op") != "!=":
            yield condition["name"]
        elif condition["kind"] in ("all", "any"):
            yield from _option_names(condition.get("terms", ()))


@lru_cache(maxsize=8192)
def _compiled(*patterns: str) -> re.Pattern[str]:
    # A registry's key stands in brackets, which must not be read as a set of characters.
    return re.compile("|".join(translate(pattern.replace("[", "[[]")) for pattern in patterns))
