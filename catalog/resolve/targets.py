"""From a name under any import path to its target: the owner's canonical path plus the attribute."""

from dataclasses import dataclass

from catalog.domain.names import library_of
from catalog.upstream.families import TRANSFORMERS, family_of
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class ResolvedTarget:
    """A write's target under its canonical `name`, and under the path that the code uses."""

    name: str
    # The target under the path that the code uses, which can vanish while `name` lives on.
    import_path: str
    library: str
    # What the write is aimed at: `modeling_siglip.nn.LayerNorm` has a family, though its target has none.
    family: str | None


def resolve_target(index: SymbolIndex, owner: str, attribute: str) -> ResolvedTarget:
    """Resolve a write to `owner`, an absolute dotted name. A registry's item is the attribute `[key]`."""
    import_path = owner + ("" if attribute.startswith("[") or not owner else ".") + attribute
    dotted, bracket, key = import_path.partition("[")
    if bracket:
        # It is the registry that changes, whichever module it was imported from.
        name = _canonical(index, dotted, dotted) + bracket + key
    else:
        holder, dot, last = dotted.rpartition(".")
        name = _canonical(index, holder, dotted) + dot + last
    return ResolvedTarget(name, import_path, library_of(name), _aimed_family(index, name, dotted))


def canonical_names(index: SymbolIndex, dotted: str) -> list[str]:
    """Return every name that stands for this one: where it is defined, then what a write to it changes.

    Each of the two comes newest release first. A name that no release has gives only its target.
    """
    path, bracket, key = dotted.partition("[")
    owner, _, attribute = path.rpartition(".")
    found = [(release, symbol) for release, symbol in index.symbols(path) if symbol.exists is not False]
    names = [_across_libraries(index, path, symbol.canonical) for _, symbol in found if symbol.canonical]
    names = [name + bracket + key for name in names]
    names.append(resolve_target(index, owner, attribute + bracket + key).name)
    for release, _ in found if owner and not bracket else ():
        if holder := index.owner(owner, release).canonical:
            names.append(f"{_across_libraries(index, owner, holder)}.{attribute}")
    return list(dict.fromkeys(names))


def _canonical(index: SymbolIndex, owner: str, written: str, hops: int = 0) -> str:
    """Return an owner's canonical path, in the newest release that has the written path or most of it."""
    # torch is known by its public names: `torch.nn.Linear`, not `torch.nn.modules.linear.Linear`.
    path = "" if library_of(written) == "torch" else written
    while path:
        if (release := _newest_with(index, path)) is not None:
            known = min(path, owner, key=len)
            canonical = (index.owner(known, release).canonical or known) + owner[len(known) :]
            if library_of(canonical) == library_of(owner) or hops > len(index.libraries()):
                return canonical
            return _canonical(index, canonical, canonical + written[len(owner) :], hops + 1)
        path = path.rpartition(".")[0]
    return owner


def _newest_with(index: SymbolIndex, path: str) -> str | None:
    """Return the newest release that has a path. One that leads into another library counts as there."""
    return next((release for release, found in index.symbols(path) if found.exists or found.canonical), None)


def _across_libraries(index: SymbolIndex, written: str, canonical: str) -> str:
    """Return a canonical path, resolved once more if it lies in another library than the written one."""
    same = library_of(written) == library_of(canonical)
    return canonical if same else _canonical(index, canonical, canonical)


def _aimed_family(index: SymbolIndex, name: str, written: str) -> str | None:
    """Return the family that a write is aimed at. Outside transformers, only the written path tells."""
    if library_of(name) != TRANSFORMERS:
        return family_of(written)
    is_export = name.rpartition(".")[0] in (TRANSFORMERS, f"{TRANSFORMERS}.models")
    return index.family_behind(name) if is_export else family_of(name)
