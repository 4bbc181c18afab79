"""How one parameter list differs from another, in words."""

from typing import NamedTuple

from catalog.domain.signature import Parameter, ParameterKind, Signature
from catalog.upstream.symbols import Span

_KINDS = {
    ParameterKind.POSITIONAL_ONLY: "made positional-only",
    ParameterKind.POSITIONAL: "allowed by position or keyword",
    ParameterKind.KEYWORD_ONLY: "made keyword-only",
}


class Difference(NamedTuple):
    """What happened to some parameters: `added`, `removed`, `made optional` and so on."""

    what: str
    parameters: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.what}: {', '.join(self.parameters)}"


def differences(old: Signature | None, new: Signature | None) -> list[Difference]:
    """Return how two parameter lists differ. Nothing differs if either is unknown."""
    if old is None or new is None:
        return []
    before, after = _by_label(old), _by_label(new)
    kept = [label for label in after if label in before]
    added = [label for label in after if label not in before]
    groups = {
        "removed": [label for label in before if label not in after],
        "added": [label for label in added if not _is_required(after[label])],
        "added as required": [label for label in added if _is_required(after[label])],
        "made required": [label for label in kept if before[label].has_default > after[label].has_default],
        "made optional": [label for label in kept if before[label].has_default < after[label].has_default],
    }
    for kind, words in _KINDS.items():
        groups[words] = [label for label in kept if before[label].kind is not kind is after[label].kind]
    groups["reordered"] = _reordered(before, after)
    return [Difference(what, tuple(labels)) for what, labels in groups.items() if labels]


def span_differences(before: Span, after: Span) -> list[Difference]:
    """Like `differences`, with what became of the former keywords that a decorator keeps alive."""
    found = differences(before.signature, after.signature)
    if after.signature:
        removed = (name for each in found if each.what == "removed" for name in each.parameters)
        if kept := tuple(name for name in removed if name in after.keywords):
            found.append(Difference("still accepted, as a former keyword", kept))
        accepted = {*after.keywords, *after.signature.labels}
        if dropped := tuple(keyword for keyword in before.keywords if keyword not in accepted):
            found.append(Difference("no longer accepted", dropped))
    return found


def describe_differences(old: Signature, new: Signature) -> str:
    """Return the differences as in `removed: past_key_value; added: past_key_values`, or empty text."""
    return "; ".join(map(str, differences(old, new)))


def _by_label(signature: Signature) -> dict[str, Parameter]:
    return {parameter.label: parameter for parameter in signature.parameters}


def _is_required(parameter: Parameter) -> bool:
    return not parameter.has_default and not parameter.is_variadic


def _reordered(before: dict[str, Parameter], after: dict[str, Parameter]) -> list[str]:
    """Return the shared parameters whose order among themselves changed, in their new order."""
    shared = {label for label in before.keys() & after.keys() if before[label].kind is after[label].kind}
    old, new = ([label for label in labels if label in shared] for labels in (before, after))
    return [label for label, earlier in zip(new, old, strict=True) if label != earlier]
