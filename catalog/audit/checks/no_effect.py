"""The assignment creates a name that this release does not have, and another release did."""

from functools import lru_cache

from catalog.audit.execution.circumstances import applies, families_changed, is_process_wide, when
from catalog.audit.execution.shims import is_shim
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.domain.conditions import Condition, Kind
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedPatch
from catalog.upstream.families import family_of
from catalog.upstream.index import SymbolIndex

_NEARBY_LINES = 6
_DECLARING_CLASSES, _CLASSES_ASKED = 3, 10


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    """Return a warning if the patch only creates a name, and nothing shows that this is deliberate."""
    name = name_of(patch)
    if "[" in name or patch.reads_original or at.first_missing(name) != name:
        return None
    if not is_process_wide(patch) or not applies(patch, at) or is_shim(patch, package, at):
        return None
    if patch.used_here or _expects_absence(patch) or _is_optional_hook(at.index, name):
        return None
    if _is_declaration(patch, at):
        return None
    if any(_is_other_spelling(patch, other, at) for other in package.patches_beside(patch)):
        return None
    return finding_at(
        patch,
        package,
        FindingKind.NO_EFFECT,
        Severity.WARNING,
        f"{at.label(name)} has no {name}, so this patch creates a name that {library_of(name)} never reads. "
        f"It silently does nothing {when(patch, at)}.",
        cause=name,
        families=families_changed(patch),
        name=name.rpartition(".")[2],
    )


def _expects_absence(patch: ScannedPatch) -> bool:
    """Whether the code looks for that very name, mends a failed import with it, or only switches it off."""
    own = (f"{name_of(patch)}.", f"{patch.target}.")
    leaves = [leaf for condition in patch.conditions if not condition.outer for leaf in condition.leaves()]
    # What is undone at once was saved first, and so by a look-up that tolerates its absence.
    return (
        patch.temporary
        or patch.replacement == "None"
        or any(
            (leaf.kind in (Kind.EXISTS, Kind.CHECKED) and f"{leaf.name}.".startswith(own))
            or (leaf.kind is Kind.TRY and leaf.names == ("AttributeError",))
            or (
                leaf.kind is Kind.EXCEPT
                and leaf in patch.conditions
                and _handles_another_library(leaf, patch)
            )
            for leaf in leaves
        )
    )


def _handles_another_library(handler: Condition, patch: ScannedPatch) -> bool:
    """Whether an `except` is reached only when an import from another library than the patched one fails."""
    return bool(handler.names) and all(library_of(name) != patch.library for name in handler.names)


@lru_cache(maxsize=2000)
def _is_optional_hook(index: SymbolIndex, name: str) -> bool:
    """Whether a shared base class gave up its default for a method that models still define."""
    inherited = any(
        found.kind == "function" and not family_of(found.canonical or name)
        for _, found in index.symbols(name)
    )
    owner, _, method = name.rpartition(".")
    if not (inherited and family_of(name) and index.owner(owner).kind == "class"):
        return False
    return bool(index.places_named(method, library_of(name)))


def _is_declaration(patch: ScannedPatch, at: Releases) -> bool:
    """Whether it gives a class a setting that other classes of the release declare, and so is still read."""
    name = name_of(patch)
    owner, _, attribute = name.rpartition(".")
    if patch.replacement_params is not None or at.symbol(owner).kind != "class":
        return False
    library = library_of(name)
    places = at.index.places_named(attribute, library, at.version(library))[:_CLASSES_ASKED]
    return sum(at.symbol(each).kind == "attribute" for each in places) >= _DECLARING_CLASSES


def _is_other_spelling(patch: ScannedPatch, other: ScannedPatch, at: Releases) -> bool:
    """Whether the old and the new name are assigned side by side, and this release has the other."""
    owner, _, attribute = name_of(patch).rpartition(".")
    other_owner, _, other_attribute = name_of(other).rpartition(".")
    renamed = owner == other_owner
    moved = attribute == other_attribute and (other.family in (patch.family, None) or patch.family is None)
    if not (renamed or moved) or not at.exists(name_of(other)) or not applies(other, at):
        return False
    if patch.replacement and patch.replacement == other.replacement:
        return True
    together = (there.exists(name_of(other)) for there in at.wherever_present(name_of(patch)))
    return abs(patch.line - other.line) <= _NEARBY_LINES and not any(together)
