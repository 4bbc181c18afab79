"""The rules by which a patch joins one of its project's features."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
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
    return all(
        any(_fits(text, pattern) for text in _texts(patch, field) for pattern in _patterns(rule[field]))
        for field in rule
    )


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


def _patterns(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else given


def _fits(text: str, pattern: str) -> bool:
    # A registry's key stands in brackets, which must not be read as a set of characters.
    return fnmatchcase(text, pattern.replace("[", "[[]"))
