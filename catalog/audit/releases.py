"""The upstream releases at hand, as checks and conditions see them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate

from catalog.domain.conditions import Condition, Kind, all_hold
from catalog.domain.insides import RESULT
from catalog.domain.names import library_of
from catalog.domain.signature import Signature
from catalog.upstream.families import TRANSFORMERS, family_of
from catalog.upstream.index import SymbolIndex
from catalog.upstream.routes import Reached
from catalog.upstream.symbols import UNKNOWN, Symbol


class Releases:
    """The symbol index at one release of each library. Throughout the audit, it is passed as `at`."""

    def __init__(self, index: SymbolIndex, versions: Mapping[str, str]) -> None:
        """`versions` has an indexed release for each library to check, and any version for the others."""
        self.index, self.versions = index, versions

    def moved(self, library: str, release: str) -> "Releases":
        """Return the same releases, but for one library's."""
        return Releases(self.index, {**self.versions, library: release})

    def wherever_present(self, name: str) -> Iterator["Releases"]:
        """Yield the same stack at both ends of each span of releases that has a name."""
        for span in self.index.history(name):
            for release in (span.first, span.last) if span.exists else ():
                yield self.moved(library_of(name), release)

    def version(self, library: str) -> str | None:
        return self.versions.get(library)

    def symbol(self, name: str) -> Symbol:
        release = self.versions.get(library_of(name))
        return _symbol(self.index, name, release) if release else UNKNOWN

    def exists(self, name: str) -> bool | None:
        """Whether a name is there, or None if that is unknown.

        It may be a route that ends in an attribute.
        """
        return self.follow(name).attribute.exists if RESULT in name else self.symbol(name).exists

    def follow(self, route: str) -> Reached:
        """Return where a route leads. All is unknown if its library's release is not indexed."""
        library = library_of(route)
        release = self.versions.get(library)
        is_indexed = release is not None and self.index.position(library, release) is not None
        return self.index.follow(route, release)[1] if release and is_indexed else Reached()

    def signature(self, name: str) -> Signature | None:
        return self.symbol(name).signature

    def has_family(self, family: str) -> bool | None:
        """Whether transformers has a family.

        None for remote code, and for a `model_type` that names no package.
        """
        paths = _family_paths(self.index, family)
        return any(map(self.exists, paths)) if paths else None

    def lacks_family(self, family: str | None) -> bool:
        """Whether other releases of transformers have it and this one does not. Hub code runs on any."""
        return family is not None and TRANSFORMERS in self.versions and self.has_family(family) is False

    def holds(self, conditions: Iterable[Condition]) -> bool | None:
        """Whether all conditions hold, or None if that depends on something unknown."""
        return all_hold(conditions, self)

    def first_missing(self, name: str) -> str | None:
        """Return the shortest part of a dotted name that is certainly absent."""
        if self.exists(name) is not False:
            return None
        parts = accumulate(name.split("."), lambda owner, part: f"{owner}.{part}")
        return next(part for part in parts if self.exists(part) is False)

    def label(self, name: str) -> str:
        """Return the release that a name is looked up in, as `transformers 4.53.0`."""
        return f"{library_of(name)} {self.versions[library_of(name)]}"


class WatchedReleases(Releases):
    """Releases that note in `end` the next position of one library at which any answer given could change.

    A site's findings over all releases thus take one check for each change, not one for each release.
    """

    def __init__(self, at: Releases, library: str, releases: list[str], position: int) -> None:
        super().__init__(at.index, {**at.versions, library: releases[position]})
        self._library, self._position = library, position
        self.end = len(releases)

    def symbol(self, name: str) -> Symbol:
        if library_of(name) == self._library:
            self._narrow(_name_changes(self.index, name))
        return super().symbol(name)

    def follow(self, route: str) -> Reached:
        if library_of(route) == self._library:
            self.end = min(self.end, self.index.follow(route, self.versions[self._library])[0].stop)
        return super().follow(route)

    def holds(self, conditions: Iterable[Condition]) -> bool | None:
        conditions = tuple(conditions)
        for condition in conditions:
            for leaf in condition.leaves():
                if leaf.kind is Kind.VERSION and leaf.name == self._library:
                    self._narrow(_test_changes(self.index, leaf))
        return super().holds(conditions)

    def _narrow(self, changes: list[int]) -> None:
        """Bring `end` forward to the next of these positions."""
        after = bisect_right(changes, self._position)
        if after < len(changes):
            self.end = min(self.end, changes[after])


@lru_cache(maxsize=40_000)
def _symbol(index: SymbolIndex, name: str, release: str) -> Symbol:
    return index.lookup(name, release)


@lru_cache(maxsize=20_000)
def _name_changes(index: SymbolIndex, name: str) -> list[int]:
    """Return the positions of the releases at which a name's history has a new span."""
    return [index.position(library_of(name), span.first) or 0 for span in index.history(name)]


@lru_cache(maxsize=2000)
def _test_changes(index: SymbolIndex, test: Condition) -> list[int]:
    """Return the positions of the releases at which a version test changes its answer."""
    answers = [test.holds(Releases(index, {test.name: release})) for release in index.releases(test.name)]
    return [position for position in range(1, len(answers)) if answers[position] is not answers[position - 1]]


@lru_cache(maxsize=2000)
def _family_paths(index: SymbolIndex, family: str) -> tuple[str, ...]:
    """Return the packages of transformers in which a family has lived."""
    paths = (f"{TRANSFORMERS}.models.{place}{family}" for place in ("", "deprecated."))
    return tuple(path for path in paths if family_of(path) == family and index.ever_existed(path))
