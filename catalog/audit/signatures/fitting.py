"""Line a replacement up with the original that it stands in for, as Python will call the two."""

from functools import lru_cache

from catalog.audit.releases import Releases
from catalog.audit.signatures.calls import Mismatch, compare
from catalog.audit.sites import name_of
from catalog.domain.names import library_of
from catalog.domain.scan import ReplacementBinding, ScannedPatch
from catalog.domain.signature import Signature
from catalog.domain.vocabulary import Scope
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import Form, Symbol


def mismatch_of(patch: ScannedPatch, at: Releases) -> Mismatch | None:
    """Return how a patch's replacement differs from its original, or None if they cannot be compared."""
    name = name_of(patch)
    if patch.replacement_params is None or "[" in name:
        return None
    name, original = _definition(name, at)
    replacement = Signature.parse(patch.replacement_params)
    if original.kind == "class":
        name += ".__init__"
        original = at.symbol(name)
        original_is_bound, is_bound = True, _binds_itself(patch)
    elif at.symbol(name.rpartition(".")[0]).kind == "class":
        original_is_bound = original.form is not Form.STATIC_METHOD
        is_bound = _is_bound_on_a_class(patch, replacement, original)
    else:
        original_is_bound, is_bound = False, _binds_itself(patch)
    if original.signature is None or original.form is Form.PROPERTY:
        return None
    # Reading a history is slow, and it matters only for names that this release does not have.
    has_strange_names = not replacement.names <= original.signature.names
    return compare(
        original.signature.bound if original_is_bound else original.signature,
        replacement.bound if is_bound else replacement,
        parameters_ever(at.index, name) if has_strange_names else frozenset(),
    )


def _definition(name: str, at: Releases) -> tuple[str, Symbol]:
    """Return the path and symbol of an original.

    One from another library is read in the stack's release of it.
    """
    symbol = at.symbol(name)
    path = symbol.canonical if symbol.exists else None
    if path and library_of(path) != library_of(name) and (there := at.symbol(path)).exists:
        return path, there
    return name, symbol


def _binds_itself(patch: ScannedPatch) -> bool:
    """Whether Python fills the replacement's first parameter wherever it is put."""
    return patch.replacement_binding in (
        ReplacementBinding.CLASS,
        ReplacementBinding.CLASSMETHOD,
        ReplacementBinding.BOUND,
    )


def _is_bound_on_a_class(patch: ScannedPatch, replacement: Signature, original: Symbol) -> bool:
    """Whether the replacement's first parameter takes `self` or `cls` once it is put on a class."""
    if replacement.labels[:1] in (["self"], ["cls"]) or patch.replacement_binding is ReplacementBinding.BOUND:
        return True
    if patch.replacement_binding is ReplacementBinding.STATIC or patch.scope is not Scope.PROCESS:
        return False
    return _binds_itself(patch) or original.form is Form.PLAIN


@lru_cache(maxsize=10_000)
def parameters_ever(index: SymbolIndex, name: str) -> frozenset[str]:
    """Return the names of a function's parameters in any release."""
    return frozenset().union(*(span.signature.names for span in index.history(name) if span.signature))
