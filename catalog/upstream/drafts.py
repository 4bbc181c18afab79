"""A throw-away copy of the index, in which a checkout is one more release of its library."""

from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from catalog.domain.names import LOCAL_LABEL
from catalog.upstream.bindings import OPEN_MODULE, SELF, Facts
from catalog.upstream.checkouts import Checkout
from catalog.upstream.files import locked, replacing
from catalog.upstream.index import SymbolIndex
from catalog.upstream.tables import Release, Tables
from catalog.upstream.workers import worker_pool

_GENERATED = (".version", "._version")


@dataclass(frozen=True)
class DraftIndex:
    """A copy of the index that holds a checkout, and what was made of that checkout."""

    index: SymbolIndex
    library: str
    distribution: str
    version: str
    """What `index` calls the checkout: its version, with `+local` if an indexed release has that too."""
    base: str | None
    """The indexed release that it grew from. None if it is older than all."""
    states_version: bool
    changed_modules: int
    """Those that were edited, added or deleted since `base`."""
    skipped: dict[str, str]
    """The files whose names stay unknown, each with the reason."""


def draft_index(index: SymbolIndex, checkout: Checkout, folder: Path) -> DraftIndex | None:
    """Write a copy of `index` with the checkout into `folder`. None if it only shares the library's name."""
    path, skipped = folder / f"{checkout.library}.sqlite", {}

    def read(modules: list[str]) -> dict[str, Facts]:
        with worker_pool() as pool:
            parsed = list(checkout.read(modules, pool))
        skipped.update({str(each.member.path): each.problem for each in parsed if each.problem})
        return {each.member.module: each.facts for each in parsed}

    digests = {module: member.digest for module, member in checkout.members.items()}
    with locked(path), replacing(path, index.database.copy_to) as tables:
        releases = [each for each in tables.releases() if each.library == checkout.library]
        distribution = releases[-1].distribution
        stated = checkout.version(distribution)
        version = stated or _most_alike(tables, releases, digests).version
        base = next((each for each in releases[::-1] if Version(each.version) <= Version(version)), None)
        known = tables.digests(base or releases[0])
        # `liger_kernel/transformers` and the `megatron` of megatron-bridge have hardly any of its modules.
        is_alike = 2 * len(known.keys() & digests.keys()) >= len(known)
        if not is_alike and checkout.source.info.distribution != distribution:
            return None
        if not checkout.is_built:
            digests |= _left_to_the_build(tables, base or releases[0], known, digests)
        if index.position(checkout.library, version) is not None:
            version = Version(version).public + LOCAL_LABEL
        tables.add(Release(checkout.library, version, distribution), digests, read)
        tables.seal()
    compiled = {name for name, each in checkout.members.items() if each.path and not each.is_source}
    changed = {module for module, _ in known.items() ^ digests.items()} - compiled
    return DraftIndex(
        SymbolIndex(path),
        checkout.library,
        distribution,
        version,
        base.version if base else None,
        stated is not None,
        len(changed),
        skipped,
    )


def _most_alike(tables: Tables, releases: list[Release], digests: dict[str, int]) -> Release:
    """Return the release that has the most identical modules; of several, the newest."""
    return max(releases[::-1], key=lambda each: len(tables.digests(each).items() & digests.items()))


def _left_to_the_build(
    tables: Tables, base: Release, known: dict[str, int], digests: dict[str, int]
) -> dict[str, int]:
    """Return the digests of the compiled and generated modules of `base`, which no checkout has."""
    absent = tables.facts(base, sorted(known.keys() - digests.keys()))
    return {
        module: known[module]
        for module, facts in absent.items()
        if module.endswith(_GENERATED) or facts == {(SELF, SELF): OPEN_MODULE.encode()}
    }
