"""The replacement cannot take a call that fits the original."""

from functools import lru_cache

from packaging.version import Version

from catalog.audit.calls import Mismatch, compare
from catalog.audit.circumstances import applies, families_changed, when
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package, name_of
from catalog.audit.releases import Releases
from catalog.domain.conditions import Kind
from catalog.domain.names import library_of
from catalog.domain.scan import Binding, ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.domain.vocabulary import Scope
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import Span, SymbolIndex
from catalog.upstream.symbols import Form

# A package that replaces so many members of a class has replaced the callers of its private methods.
_REWRITTEN_MEMBERS = 5
_OUTCOMES = {
    Severity.ERROR: "raises TypeError",
    Severity.WARNING: "may raise TypeError",
    Severity.NOTE: "could raise TypeError, though such a difference is usually deliberate",
}


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    mismatch = _mismatch(patch, at)
    if not mismatch or not applies(patch, at) or _has_fitting_variant(patch, package, at):
        return None
    name = name_of(patch)
    severity = _severity(mismatch, patch, package, at)
    return Finding(
        FindingKind.SIGNATURE,
        severity,
        package.name,
        package.version,
        f"The replacement {_complaints(mismatch, at.label(name))}, so a call of {name} "
        f"{_OUTCOMES[severity]}. The patch is applied {when(patch, at)}.",
        cause=patch.target or name,
        library=library_of(name),
        target=patch.target,
        site=patch,
        families=families_changed(patch),
    )


def _mismatch(patch: ScannedPatch, at: Releases) -> Mismatch | None:
    """None where the two cannot be compared."""
    name = name_of(patch)
    if patch.replacement_params is None or "[" in name:
        return None
    original, replacement = at.symbol(name), _parsed(patch.replacement_params)
    if not original.exists:
        return None
    on_class = at.symbol(name.rpartition(".")[0]).kind == "class"
    # Whether the first parameter of each is filled by Python rather than by the caller.
    original_bound = on_class and original.form is not Form.STATIC_METHOD
    bound = patch.replacement_binding in (Binding.CLASS, Binding.CLASSMETHOD)
    if original.kind == "class":
        name += ".__init__"
        original, original_bound = at.symbol(name), True
    elif on_class and (patch.replacement_binding is not Binding.STATIC or _starts_with_self(replacement)):
        bound |= original.form is Form.PLAIN or _starts_with_self(replacement)
        bound &= patch.scope is Scope.PROCESS or _starts_with_self(replacement)
    if original.signature is None or original.form is Form.PROPERTY:
        return None
    # Reading a history is slow, and it matters only for names that this release does not have.
    strange = {label for label in replacement.labels if "*" not in label} - set(original.signature.labels)
    return compare(
        _unbound(original.signature) if original_bound else original.signature,
        _unbound(replacement) if bound else replacement,
        _parameter_names(at.index, name) if strange else frozenset(),
    )


def _has_fitting_variant(patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """The code offers several spellings of one replacement, and one of them fits."""
    return any(
        other.target == patch.target
        and (other.line > patch.line or _is_examined(patch))
        and (_is_examined(patch) or set(other.conditions) <= set(patch.conditions))
        and _mismatch(other, at) == Mismatch()
        and applies(other, at)
        for other in package.patches_beside(patch)
    )


def _is_examined(patch: ScannedPatch) -> bool:
    return any(leaf.kind is Kind.CHECKED for condition in patch.conditions for leaf in condition.leaves())


def _severity(mismatch: Mismatch, patch: ScannedPatch, package: Package, at: Releases) -> Severity:
    """The index has no calls. But where upstream changed a method's parameters, its calls changed too."""
    name = name_of(patch)
    owner, _, attribute = name.rpartition(".")
    is_method = at.symbol(name).kind == "function" and at.symbol(owner).kind == "class"
    spans = [*at.index.history(name), *at.index.history(f"{name}.__init__")]
    others = {span: _mismatch(patch, at.moved(library_of(name), span.first)) for span in spans}
    elsewhere = {span: found for span, found in others.items() if found is not None}
    better = [span for span, found in elsewhere.items() if not mismatch.names <= found.names]
    beside = package.patches_beside(patch)
    if not better:
        # A package that gives a function parameters of its own also replaces what calls it.
        calls_it_itself = not mismatch.no_room_for and len(beside) > 1
        return Severity.ERROR if mismatch.certain and not calls_it_itself else Severity.NOTE
    if is_method and attribute.startswith("_") and not attribute.startswith("__"):
        members = {each.target for each in beside if name_of(each).startswith(f"{owner}.")}
        if len(members) >= _REWRITTEN_MEMBERS:
            return Severity.NOTE
    if mismatch.certain:
        return Severity.ERROR
    if not (is_method or mismatch.requires):
        return Severity.WARNING if _is_news(better, patch, package, at) else Severity.NOTE
    return Severity.WARNING if _is_examined(patch) or all(elsewhere.values()) else Severity.ERROR


def _is_news(better: list[Span], patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """Most options of functions and constructors are never passed. One that the authors saw is harmless."""
    if patch.replacement_params == "":
        return False  # a stub that only answers yes or no
    if patch.library != TRANSFORMERS:
        return True
    seen, here = _newest_family(package, at.index), Version(at.versions[TRANSFORMERS])
    earlier = [span for span in better if Version(span.last) < here]
    return any((at.index.position(TRANSFORMERS, span.last) or 0) >= seen for span in earlier)


def _complaints(mismatch: Mismatch, release: str) -> str:
    parts = [
        (mismatch.no_room_for, "has no position for {}, which {} requires"),
        (mismatch.lacks, "does not take {}, which {} has"),
        (mismatch.requires, "requires {}, which {} does not have"),
    ]
    return ", and ".join(text.format(", ".join(names), release) for names, text in parts if names)


def _starts_with_self(signature: Signature) -> bool:
    return signature.labels[:1] in (["self"], ["cls"])


@lru_cache(maxsize=10_000)
def _unbound(signature: Signature) -> Signature:
    first = signature.parameters[:1]
    takes_any = first and first[0].kind is ParameterKind.VAR_POSITIONAL
    return signature if takes_any else Signature(signature.parameters[1:])


_parsed = lru_cache(maxsize=10_000)(Signature.parse)


@lru_cache(maxsize=10_000)
def _parameter_names(index: SymbolIndex, name: str) -> frozenset[str]:
    return frozenset(
        label for span in index.history(name) if span.signature for label in span.signature.labels
    )


@lru_cache(maxsize=256)
def _newest_family(package: Package, index: SymbolIndex) -> int:
    """The position of the release that brought the newest family which the package patches."""
    families = {patch.family for patch in package.patches if patch.family}
    histories = (index.history(f"{TRANSFORMERS}.models.{family}") for family in families)
    firsts = (next((span.first for span in spans if span.exists), None) for spans in histories)
    return max((index.position(TRANSFORMERS, first) or 0 for first in firsts if first), default=0)
