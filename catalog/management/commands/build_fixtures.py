"""`patchatlas build_fixtures`: rebuilds the generated fixtures."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings

from catalog import locations
from catalog.domain import links
from catalog.domain.errors import InputError
from catalog.domain.grouping import grouped
from catalog.domain.scan import Json
from catalog.domain.vocabulary import MODEL_LIBRARIES
from catalog.formats import values
from catalog.formats.lists import read_file
from catalog.ingest.shipping import FixtureBuilder
from catalog.management.base import CatalogCommand
from catalog.management.scanning import finish_with_progress
from catalog.management.switches import citation_faults, cited_paths
from catalog.management.tagging import find_tags
from catalog.scanner.cache import FinishedScan
from catalog.scanner.pending import PendingScan
from catalog.scanner.scan import take_in
from catalog.sources.opening import open_source
from catalog.sources.source import Source
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import open_index

_PARTS = ("scans", "tags", "switches")


@dataclass(frozen=True)
class _PlannedProject:
    """A project of the scan plan, and where its sources are."""

    name: str
    place: str  # of its git repository
    distribution: str | None
    commit: str | None

    def pin(self, version: str) -> str:
        return f"{self.distribution}=={version}"

    def opened(self, ref: str, *, is_commit: bool) -> AbstractContextManager[Source]:
        if is_commit:
            return open_source(self.place, locations.wheel_cache(), commit=ref)
        return open_source(self.pin(ref), locations.wheel_cache())


class Command(CatalogCommand):
    help = "Rebuild the shipped scans from fixtures/scan-plan.json, or add lists to the shipped ones."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("repositories", nargs="*", metavar="OWNER/NAME", help="Default: all in the plan.")
        parser.add_argument(
            "--lists", nargs="+", type=Path, metavar="FILE", help="Add these lists, and scan nothing."
        )
        parser.add_argument(
            "--newest", action="store_true", help="Scan only each project's commit and its newest release."
        )
        parser.add_argument(
            "--only",
            choices=_PARTS,
            help="Only rebuild the scans, find the releases' tags, or check the features' switches.",
        )
        parser.add_argument(
            "--git",
            default="https://github.com/{owner}/{name}",
            metavar="PATTERN",
            help="Where each repository is, as a URL or a folder. Default: %(default)s",
        )
        parser.add_argument(
            "--folder", type=Path, default=locations.FIXTURES, help="Default: the shipped fixtures."
        )

    def run(self, **options: Any) -> None:
        # Not this home's index, which may hold more releases than the shipped one.
        index = open_index(settings.HOME / "shipped", locations.SHIPPED_INDEX)
        builder = FixtureBuilder(options["folder"], index)
        if options["lists"]:
            builder.add_lists([read_file(path) for path in options["lists"]])
            return
        plan = json.loads((options["folder"] / "scan-plan.json").read_text())["repositories"]
        if unknown := set(options["repositories"]) - {step["name"] for step in plan}:
            raise InputError(f"The plan has no repository {', '.join(sorted(unknown))}.")
        faults: list[str] = []
        parts = [options["only"]] if options["only"] else _PARTS
        for step in plan:
            if step["name"] not in (options["repositories"] or [step["name"]]):
                continue
            owner, name = step["name"].split("/")
            place = options["git"].replace("{owner}", owner).replace("{name}", name)
            distribution = builder.repositories[step["name"].lower()].get("distribution")
            project = _PlannedProject(step["name"], place, distribution, step["commit"])
            if "scans" in parts:
                releases = step["releases"][:1] if options["newest"] else step["releases"]
                self._build_scans(project, step | {"releases": releases}, builder, index)
            if "tags" in parts:
                self._build_tags(project, builder)
            if "switches" in parts:
                faults += _switch_faults(project, builder.features(project.name))
        if faults:
            raise InputError("\n".join(["Some features cite the wrong line:", *faults]))

    def _build_scans(
        self, project: _PlannedProject, step: Json, builder: FixtureBuilder, index: SymbolIndex
    ) -> None:
        refs = [*filter(None, [step["commit"]]), *step["releases"]]
        work = [self._take_in(project, ref, index, is_commit=ref == step["commit"]) for ref in refs]
        scans = [each.read() for each in finish_with_progress(work, self.console)]
        ledger = builder.write_scans(project.name, scans, values.timestamp(step["scanned_at"]))
        self.stdout.write(f"{project.name}: {len(ledger.patches):,} rows")

    def _build_tags(self, project: _PlannedProject, builder: FixtureBuilder) -> None:
        wanted = _linked_paths(project, builder)
        try:
            found = wanted and find_tags(project.place, project.commit, project.distribution or "", wanted)
        except InputError as error:
            if project.commit:
                raise
            # The plan reads only its wheels, so a folder of mirrors need not have it.
            self.console.print(f"{project.name}: its tags stay as they were. {error}")
        else:
            builder.write_tags(project.name, found)

    def _take_in(
        self, project: _PlannedProject, ref: str, index: SymbolIndex, *, is_commit: bool
    ) -> FinishedScan | PendingScan:
        self.console.print(f"Reading {project.place if is_commit else project.pin(ref)}")
        with project.opened(ref, is_commit=is_commit) as source:
            cache = settings.HOME / "scans"
            return take_in(source, index, libraries=MODEL_LIBRARIES, cache=cache, include_tests=False)


def _linked_paths(project: _PlannedProject, builder: FixtureBuilder) -> dict[str, set[str]]:
    """Return the files of each release that a patch or a feature links to."""
    wanted = builder.released_paths(project.name)
    for feature in builder.features(project.name):
        if "read_in" in feature and not links.is_commit(feature["read_in"]):
            wanted.setdefault(feature["read_in"], set()).update(cited_paths(feature))
    return wanted


def _switch_faults(project: _PlannedProject, features: list[Json]) -> Iterator[str]:
    for ref, some in grouped(features, lambda feature: feature.get("read_in")).items():
        if ref:
            with project.opened(ref, is_commit=links.is_commit(ref)) as source:
                yield from citation_faults(some, source)
        else:
            yield from (f'{feature["id"]}: "read_in" is missing.' for feature in some)
