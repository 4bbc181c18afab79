"""The symbol index: what `getattr` would answer in each indexed release."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from packaging.version import Version

from catalog.domain.names import library_of, without_key
from catalog.upstream import foreign
from catalog.upstream.bindings import ASSIGNED, CONVERTERS, EXPORTS, SELF, SUBMODULE, BindingKind
from catalog.upstream.cursor import Memory, ReleaseCursor
from catalog.upstream.database import Database, ScopePath, Timeline, extent
from catalog.upstream.entities import Entity
from catalog.upstream.families import TRANSFORMERS, family_of, family_timelines, find_model_classes
from catalog.upstream.instances import Instances
from catalog.upstream.lookup import Lookup
from catalog.upstream.routes import Reached, RouteFinder
from catalog.upstream.symbols import UNKNOWN, Attribute, Body, BodySpan, ModelClass, Span, Symbol
from catalog.upstream.tables import date_key

T = TypeVar("T")
REMEMBERED_ANSWERS = 100_000
_REMEMBERED_NAMES = 5000
MAX_NAME_PARTS = 24
# These have models and layers of their own under the same names, so a bare name does not mean theirs.
OTHER_IMPLEMENTATIONS = ("diffusers", "megatron", "sglang", "torch", "vllm")
# Code generators' input and stand-ins for missing back ends repeat the names of real classes.
_COPIES = re.compile(r"\.(?:modular_\w+|dummy_\w+_objects)$")


class _NameStretch(NamedTuple):
    """What a name is, from one position in its library's releases to another."""

    first: int
    last: int
    found: Entity


class SymbolIndex:
    """Answers what a dotted name is in each indexed release.

    It is read-only, and safe to share between threads and with forked processes.
    """

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.fingerprint = self.database.meta["fingerprint"]
        self._memory: Memory = {}
        self._known_stretches: dict[str, tuple[_NameStretch, ...]] = {}
        self._known_routes: dict[str, tuple[tuple[range, Reached], ...]] = {}
        self._symbol = lru_cache(maxsize=_REMEMBERED_NAMES)(lambda found: self._described(found).symbol())
        self._histories = lru_cache(maxsize=_REMEMBERED_NAMES)(self._history)
        self._classes = lru_cache(maxsize=_REMEMBERED_NAMES)(self._classes_named)
        self._subclasses = lru_cache(maxsize=2)(self._subclasses_at)
        self._positions = {
            library: {version: at for at, version in enumerate(versions)}
            for library, versions in self.database.versions.items()
        }

    def libraries(self) -> list[str]:
        """Return the import names of the indexed libraries."""
        return list(self.database.versions)

    def releases(self, library: str) -> list[str]:
        """Return a library's indexed releases in version order. There are none if it is not indexed."""
        return list(self.database.versions.get(library, ()))

    def position(self, library: str, release: str | None) -> int | None:
        """Return a release's place in `releases`, however its version is spelt.

        No release means the newest.
        """
        positions = self._positions.get(library, {})
        if release is None:
            return len(positions) - 1 if positions else None
        if release in positions:
            return positions[release]
        try:
            wanted = Version(release)
        except ValueError:
            return None
        return next((at for version, at in positions.items() if Version(version) == wanted), None)

    def lookup(self, name: str, release: str | None = None) -> Symbol:
        """Return what a dotted name is in a release, by default the newest."""
        position = self._position_for(name, release)
        return UNKNOWN if position is None else self._symbol(self._stretch_at(name, position).found)

    def owner(self, name: str, release: str | None = None) -> Symbol:
        """Like `lookup`, for a name that more is read from: a module beats a function of the same name."""
        lookup = self._lookup_for(name, release)
        return lookup.owner(name).symbol() if lookup else UNKNOWN

    def history(self, name: str) -> list[Span]:
        """Return a name's spans over all releases, oldest first. None exist if its library is not indexed."""
        return list(self._histories(name))

    def ever_existed(self, name: str) -> bool:
        """Whether any indexed release has a name."""
        return any(found.exists for _, _, found in self._stretches(name))

    def symbols(self, name: str) -> Iterator[tuple[str, Symbol]]:
        """Yield each thing that a name has been, newest first, with the last release in which it was so."""
        versions = self.database.versions.get(library_of(name), [])
        for _, last, found in self._stretches(name):
            yield versions[last], self._symbol(found)

    def classes_named(self, name: str, *, anywhere: bool = False) -> list[str]:
        """Return the canonical paths of the classes that any release defines by this name, the latest first.

        The libraries in `OTHER_IMPLEMENTATIONS` are searched only with `anywhere`.
        """
        return [
            each for each in self._classes(name) if anywhere or library_of(each) not in OTHER_IMPLEMENTATIONS
        ]

    def _classes_named(self, name: str) -> list[str]:
        last_seen = {}
        for place, timeline in self.database.everywhere(name, scopes=SELF).items():
            defined = [
                (at, found if found and found.kind == BindingKind.CLASS else None) for at, found in timeline
            ]
            ends = [at for at, (_, found) in enumerate(defined) if found]
            if ends and not _COPIES.search(place.module):
                count = len(self.database.versions[library_of(place.module)])
                last_seen[place.dotted(name)] = count - extent(defined[: ends[-1] + 2], count)[1]
        return sorted(last_seen, key=lambda path: (last_seen[path], library_of(path) != TRANSFORMERS, path))

    def places_named(self, name: str, library: str, release: str | None = None) -> list[str]:
        """Return the paths at which a release defines a bare name, in modules and classes.

        Imports don't count.
        """
        lookup = self._lookup_for(library, release)
        if not (lookup and name):
            return []
        return [
            place.dotted(name)
            for place, timeline in self.database.everywhere(name, f"{library}*").items()
            if _is_original(place, library)
            and place.scope not in (EXPORTS, CONVERTERS, ASSIGNED)
            and (binding := lookup.cursor.read(timeline))
            and binding.kind != BindingKind.REFERENCE
        ]

    def inheritors(self, name: str, release: str | None = None) -> list[str]:
        """Return the subclasses that get this member from its class; for a class, all its subclasses."""
        lookup = self._lookup_for(name, release)
        if lookup is None:
            return []
        owner, _, member = name.rpartition(".")
        is_member = bool(owner) and lookup.owner(owner).is_own(BindingKind.CLASS)
        base = lookup.owner(owner) if is_member else lookup.named(name)
        if not base.is_own(BindingKind.CLASS):
            return []
        children = self._subclasses(lookup.cursor.library, lookup.cursor.position)
        heirs: set[str] = set()
        pending = [base]
        while pending:
            for child in children.get(pending.pop().path, ()):
                if not child.path or child.path in heirs:
                    continue
                if not is_member or lookup.inheritance.gets_from(child, base, member):
                    heirs.add(child.path)
                    pending.append(child)
        return sorted(heirs)

    def submodule_class(self, owner: str, route: Sequence[str]) -> str | None:
        """Return the class of the sub-module at the end of a route such as `("layers[]", "mlp")`.

        The newest release that has the route decides. None if it leaves a choice between unrelated classes.
        """
        last = self._position_for(owner, None)
        while last is not None and last >= 0:
            lookup = self._lookup_at(library_of(owner), last)
            found = [lookup.owner(owner)]
            for step in route:
                found = [each for holder in found for each in lookup.submodules(holder, SUBMODULE + step)]
            if found:
                # The variants of an attention class all derive from the plain one.
                lineages = [{each.path for each in lookup.inheritance.lineage(kind)} for kind in found]
                bases = (kind for kind in found if all(kind.path in lineage for lineage in lineages))
                return next((kind.path for kind in bases if kind.is_own(BindingKind.CLASS)), None)
            last = lookup.cursor.start - 1
        return None

    def attribute(self, owner: str, name: str, release: str | None = None) -> Attribute:
        """Return what the instances of a class have under a name. `layers[]` asks for a list's items."""
        lookup = self._lookup_for(owner, release)
        return Instances(lookup).attribute(lookup.owner(owner), name) if lookup else Attribute(None)

    def body(self, name: str, release: str | None = None) -> Body | None:
        """Return the body of a function, under any of its names. None where it is not known."""
        lookup = self._lookup_for(name, release)
        return Instances(lookup).body(lookup.named(name)) if lookup else None

    def body_history(self, name: str) -> list[BodySpan]:
        """Return spans over every release of a function's library, oldest first."""
        versions = self.database.versions.get(library_of(name), [])
        spans: list[BodySpan] = []
        position = 0
        while position < len(versions) and name.count(".") < MAX_NAME_PARTS:
            positions, body = self._ask(
                name, versions[position], lambda at: Instances(at).body(at.named(name))
            )
            fingerprint = body.fingerprint if body else None
            first = (
                spans.pop().first if spans and spans[-1].fingerprint == fingerprint else versions[position]
            )
            spans.append(BodySpan(first, versions[positions[-1]], fingerprint))
            position = positions.stop
        return spans

    def _ask(self, name: str, release: str, question: Callable[[Lookup], T]) -> tuple[range, T]:
        """Answer a question at a release of a name's library, with the positions where that holds."""
        lookup = self._lookup_at(library_of(name), self.position(library_of(name), release) or 0)
        answer = question(lookup)
        return range(lookup.cursor.start, lookup.cursor.end), answer

    def follow(self, route: str, release: str) -> tuple[range, Reached]:
        """Return where a route leads in an indexed release, and the positions for which that holds."""
        position = self.position(library_of(route), release) or 0
        known = self._known_routes.get(route, ())
        for stretch in known:
            if position in stretch[0]:
                return stretch
        stretch = self._ask(route, release, lambda lookup: RouteFinder(lookup).follow(route))
        self._known_routes[route] = (*known, stretch)
        return stretch

    def route_history(self, route: str) -> Iterator[tuple[range, Reached]]:
        """Yield where a route leads over the releases of its library, oldest first."""
        versions, position = self.database.versions.get(library_of(route), []), 0
        while position < len(versions):
            positions, reached = self.follow(route, versions[position])
            yield range(position, positions.stop), reached
            position = positions.stop

    def attribute_history(self, name: str) -> list[Span]:
        """Like `history` for `Class.attribute`, of the class's instances. Neighbouring spans may agree."""
        owner, _, attribute = name.rpartition(".")
        versions = self.database.versions.get(library_of(name), [])
        stretches = self.route_history(f"{owner}().{attribute}") if name.count(".") < MAX_NAME_PARTS else ()
        return [Span(versions[at[0]], versions[at[-1]], each.attribute.exists) for at, each in stretches]

    def is_ever_assigned(self, attribute: str, library: str) -> bool:
        """Whether any release sets an attribute of this name on an object from outside its class."""
        return bool(self.database.everywhere(attribute, f"{library}*", ASSIGNED))

    def built_on(self, library: str, release: str) -> str | None:
        """Return the day on which a release's wheel was built, if the wheel tells."""
        return self.database.meta.get(date_key(library, release))

    def library_in(self, distribution: str) -> str | None:
        """Return the indexed library that a package installs: `megatron` for `megatron-core`."""
        return self._libraries_by_distribution.get(distribution)

    def distributions(self) -> list[str]:
        """Return the names under which the indexed libraries are installed."""
        return list(dict.fromkeys(each.distribution for each in self.database.releases))

    @cached_property
    def _libraries_by_distribution(self) -> dict[str, str]:
        found = {each.distribution: each.library for each in self.database.releases}
        return found | {library: library for library in self.database.versions}

    def model_classes(self) -> dict[str, ModelClass]:
        """Return every PyTorch model class that any release of transformers defines, at its newest path."""
        return dict(self._model_classes)

    def families(self, release: str | None = None) -> frozenset[str]:
        """Return the model packages of one release of transformers, or of any."""
        if release is None:
            return frozenset(family for family, _ in self._families)
        lookup = self._lookup_for(TRANSFORMERS, release)
        return frozenset(name for name, timeline in self._families if lookup and lookup.cursor.read(timeline))

    def family_behind(self, name: str) -> str | None:
        """Return a name's family, also for a top-level export such as `transformers.Gemma3Config`."""
        if family := family_of(name):
            return family
        parts = without_key(name).split(".")
        export = ".".join(parts[: 3 if parts[1:2] == ["models"] else 2])
        return next((family_of(found.path) for _, _, found in self._stretches(export) if found.path), None)

    @cached_property
    def _families(self) -> list[tuple[str, Timeline]]:
        return family_timelines(self.database)

    @cached_property
    def _model_classes(self) -> dict[str, ModelClass]:
        return find_model_classes(
            self.database, lambda name, release: self.lookup(f"{TRANSFORMERS}.{name}", release).canonical
        )

    def _position_for(self, name: str, release: str | None) -> int | None:
        return self.position(library_of(name), release) if name.count(".") < MAX_NAME_PARTS else None

    def _lookup_for(self, name: str, release: str | None) -> Lookup | None:
        position = self._position_for(name, release)
        return None if position is None else self._lookup_at(library_of(name), position)

    def _lookup_at(self, library: str, position: int) -> Lookup:
        """Return a look-up at one position of a library. All remembered answers go once they are too many."""
        if len(self._memory) + len(self._known_stretches) + len(self._known_routes) > REMEMBERED_ANSWERS:
            self._memory, self._known_stretches, self._known_routes = {}, {}, {}
        return Lookup(ReleaseCursor(self.database, self._memory, library, position))

    def _stretch_at(self, name: str, position: int) -> _NameStretch:
        """Return what a name is at a position, with the positions around it where that holds."""
        known = self._known_stretches.get(name, ())
        for stretch in known:
            if stretch.first <= position <= stretch.last:
                return stretch
        lookup = self._lookup_at(library_of(name), position)
        found = lookup.named(name)
        stretch = _NameStretch(lookup.cursor.start, lookup.cursor.end - 1, found)
        self._known_stretches[name] = (*known, stretch)
        return stretch

    def _stretches(self, name: str) -> Iterator[_NameStretch]:
        """Yield what a name is over all releases, newest first. Neighbours may agree."""
        last = self._position_for(name, None)
        while last is not None and last >= 0:
            first, _, found = self._stretch_at(name, last)
            yield _NameStretch(first, last, found)
            last = first - 1

    def _described(self, found: Entity) -> Entity:
        """Return an entity with its binding.

        One from another library gets that of its newest known release.
        """
        if not (found.exists and found.path) or found.binding:
            return found
        forms = (there.binding for _, _, there in self._stretches(found.path) if there.exists)
        return found._replace(binding=next(forms, None) or foreign.function(found.path))

    def _history(self, name: str) -> list[Span]:
        versions = self.database.versions.get(library_of(name), [])
        if versions and name.count(".") >= MAX_NAME_PARTS:
            return [Span(versions[0], versions[-1], None)]
        spans: list[Span] = []
        for first, last, found in self._stretches(name):
            symbol = self._symbol(found)
            facts = found.exists, symbol.signature, symbol.keywords
            continues = spans and (spans[-1].exists, spans[-1].signature, spans[-1].keywords) == facts
            spans.append(Span(versions[first], spans.pop().last if continues else versions[last], *facts))
        return spans[::-1]

    def _subclasses_at(self, library: str, position: int) -> dict[str | None, list[Entity]]:
        """Return the direct subclasses in one release, by the path of their base."""
        lookup = self._lookup_at(library, position)
        children = defaultdict(list)
        for place, timeline in self.database.everywhere(SELF, f"{library}*", "?*").items():
            if _is_original(place, library) and (binding := lookup.cursor.read(timeline)):
                child = Entity(True, place.dotted(), binding, place.module)
                for base in lookup.inheritance.bases(child):
                    children[base.path].append(child)
        return dict(children)


def _is_original(place: ScopePath, library: str) -> bool:
    """Whether a place is in the library, and not in a module that repeats the names of real classes."""
    return library_of(place.module) == library and not _COPIES.search(place.module)
