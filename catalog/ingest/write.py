"""The state of one write to the catalog."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db import models

from catalog.domain.membership import KnownFeatures
from catalog.domain.vocabulary import Location
from catalog.ingest import bulk
from catalog.ingest.report import ADDED, CHANGED, UNCHANGED, WriteReport
from catalog.models import Family
from catalog.queries.families import read_families
from catalog.queries.known_features import read_features
from catalog.resolve.known_families import KnownFamilies
from catalog.resolve.rows import RowResolver
from catalog.upstream.index import SymbolIndex
from catalog.upstream.status import upstream_status


@dataclass
class Stale:
    """What is out of date: in the stored counts, and in the memory of each site process."""

    repositories: set[str] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)
    architectures: set[str] = field(default_factory=set)
    every_architecture: bool = False
    patches: set[str] = field(default_factory=set)
    layout: bool = False  # patches came, went or moved
    features: set[str] = field(default_factory=set)


@dataclass
class Write:
    """One open write: what it has read, what it has changed, and its report."""

    index: SymbolIndex
    report: WriteReport = field(default_factory=WriteReport)
    changed: bool = False
    """Whether anything that a reader can see is different. Set it after writing through the ORM."""
    stale: Stale = field(default_factory=Stale)
    _statuses: dict[str | None, Mapping[str, str]] = field(default_factory=dict)

    @cached_property
    def resolver(self) -> RowResolver:
        return RowResolver(self.index)

    @cached_property
    def families(self) -> KnownFamilies:
        """The known families. `settle_families` replaces them when one changes."""
        return read_families(self.index)

    @cached_property
    def features(self) -> KnownFeatures:
        """The known features. `settle_features` replaces them when one changes."""
        return read_features()

    def upstream_status(self, target: str | None) -> Mapping[str, str]:
        """Return a target's columns `upstream` and `upstream_since`, looking each target up once."""
        if target not in self._statuses:
            upstream, since = upstream_status(self.index, target or "")
            self._statuses[target] = {"upstream": upstream.value, "upstream_since": since}
        return self._statuses[target]

    def sync(
        self, model: type[models.Model], wanted: Mapping[Any, bulk.Record], stored: Mapping[Any, bulk.Record]
    ) -> dict[Any, str]:
        """Insert and update rows until they are as wanted. Return the outcome for each."""
        outcomes = {}
        new, different = [], []
        key_name = model._meta.pk.attname
        for key, record in wanted.items():
            old = stored.get(key)
            if old is None:
                new.append(record)
                outcomes[key] = ADDED
            elif record.items() <= old.items():
                outcomes[key] = UNCHANGED
            else:
                different.append({key_name: old[key_name], **record})
                outcomes[key] = CHANGED
        bulk.insert(model, new)
        bulk.update(model, different)
        self.changed |= bool(new or different)
        return outcomes

    def ensure_families(self, names: Iterable[str | None]) -> None:
        """Give a row to each name that has none."""
        wanted = set(filter(None, names))
        new = wanted.difference(Family.objects.filter(name__among=wanted).values_list("name", flat=True))
        packages = self.index.families() if new else ()
        located = ((name, Location.TRANSFORMERS.value if name in packages else "") for name in sorted(new))
        self.sync(Family, {name: {"name": name, "location": location} for name, location in located}, {})


def index_by(column: str, records: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Return the records by their value in one column."""
    return {record[column]: record for record in records}
