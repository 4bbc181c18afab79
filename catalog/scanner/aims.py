"""The family that a patch is aimed at, where its target does not tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from catalog.domain.conditions import Kind
from catalog.domain.scan import ScannedPatch
from catalog.domain.vocabulary import Scope
from catalog.scanner.facts import SeenImport
from catalog.upstream.families import family_of

# The families that each function concerns, by file and name.
_Families = dict[tuple[str, str | None], set[str]]


def with_aims(patches: list[ScannedPatch], imports: Iterable[SeenImport]) -> Iterator[ScannedPatch]:
    """A patch on torch, or on one model object, takes the one family that the code around it concerns."""
    patched: _Families = defaultdict(set)
    imported: _Families = defaultdict(set)
    for patch in patches:
        if patch.family and patch.function and patch.library == "transformers":
            patched[patch.path, patch.function].add(patch.family)
    for seen in imports:
        if family := family_of(seen.name):
            imported[seen.place.path, seen.function].add(family)
    for patch in patches:
        aims = set() if patch.family else _aims(patch, patched, imported)
        yield replace(patch, family=min(aims)) if len(aims) == 1 else patch


def _aims(patch: ScannedPatch, patched: _Families, imported: _Families) -> set[str]:
    is_on_object = patch.scope is Scope.INSTANCE and patch.target is None
    if not is_on_object and patch.library != "torch":
        return set()
    tested = [each.names for each in patch.conditions if each.kind is Kind.FAMILY and len(each.names) == 1]
    function = patch.path, patch.function
    if tested:
        return set(tested[-1])
    if is_on_object:
        # A long function may treat one family in passing, so its name must agree.
        return _named_in(patch.function or "", patched[function] | imported[function])
    return patched[function] if (patch.import_path or "").startswith("transformers.") else set()


def _named_in(function: str, families: set[str]) -> set[str]:
    """`speed_up_qwen3_moe` names `qwen3_moe`, and so not `qwen3`."""
    named = {family for family in families if re.search(rf"(^|[._]){family}($|[._])", function)}
    return {family for family in named if not any(family != other and family in other for other in named)}
