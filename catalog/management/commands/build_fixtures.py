import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings

from catalog import locations
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import MODEL_LIBRARIES
from catalog.formats import values
from catalog.formats.lists import read_file
from catalog.ingest.shipping import FixtureBuilder
from catalog.management.base import CatalogCommand
from catalog.management.scanning import finish_with_progress
from catalog.scanner.cache import FinishedScan
from catalog.scanner.pending import PendingScan
from catalog.scanner.scan import take_in
from catalog.sources.opening import open_source
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import open_index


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
        for step in plan:
            if step["name"] in (options["repositories"] or [step["name"]]):
                if options["newest"]:
                    step["releases"] = step["releases"][:1]
                work = list(self._sources(step, builder, options["git"], index))
                scans = [each.read() for each in finish_with_progress(work, self.console)]
                ledger = builder.write_scans(step["name"], scans, values.moment(step["scanned_at"]))
                self.stdout.write(f"{step['name']}: {len(ledger.entries):,} rows")

    def _sources(
        self, step: Json, builder: FixtureBuilder, git: str, index: SymbolIndex
    ) -> Iterator[FinishedScan | PendingScan]:
        owner, name = step["name"].split("/")
        distribution = builder.repositories[step["name"].lower()].get("distribution")
        place = git.replace("{owner}", owner).replace("{name}", name)
        sources = [(place, step["commit"])] if step["commit"] else []
        sources += [(f"{distribution}=={version}", None) for version in step["releases"]]
        for text, commit in sources:
            self.console.print(f"Reading {text}")
            with open_source(text, locations.wheel_cache(), commit=commit) as source:
                cache = settings.HOME / "scans"
                yield take_in(source, index, libraries=MODEL_LIBRARIES, cache=cache, include_tests=False)
