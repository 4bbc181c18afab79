"""`patchatlas load`: loads files, or the shipped catalog."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from catalog.domain.errors import InputError
from catalog.formats import values
from catalog.ingest.loading import load_shipped, load_shipped_if_newer, load_shipped_without_history
from catalog.ingest.report import WriteReport
from catalog.management.base import CatalogCommand, migrate_if_needed
from catalog.management.loading import load_files, print_report

_ANY_SIZE = 2**60


class Command(CatalogCommand):
    help = "Load lists, an export or a curation file; with no file, the shipped catalog."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="*", type=Path, metavar="FILE", help="Its content tells its format."
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="Report what would change, and change nothing."
        )
        parser.add_argument(
            "--listed-by", metavar="REGISTRY", help="The registry that lists these architectures."
        )
        parser.add_argument(
            "--any-size", action="store_true", help="Read files of over 1 GB too, such as a large backup."
        )
        parser.add_argument(
            "--if-newer", action="store_true", help="Load the shipped catalog only if it is not merged yet."
        )
        # The first step of `serve` on an empty home.
        parser.add_argument("--without-history", action="store_true", help=SUPPRESS)

    def prepare_database(self, options: dict[str, Any]) -> None:
        if options["files"]:
            super().prepare_database(options)
        else:
            migrate_if_needed()  # any missing history is part of what is loaded

    def run(self, **options: Any) -> None:
        if options["files"] and options["if_newer"]:
            raise InputError("--if-newer is for the shipped catalog, so it takes no file.")
        if options["without_history"] and not options["files"]:
            load_shipped_without_history(dry_run=options["dry_run"])
            return
        with self.console.status("Loading"):
            report = _load(options)
        if report is None:
            self.stdout.write("The shipped catalog is merged already.")
            return
        print_report(self, report)
        if options["dry_run"]:
            self.stdout.write("This was a dry run: nothing was changed.")
        elif options["if_newer"]:
            self.stdout.write("The shipped catalog is merged.")


def _load(options: dict[str, Any]) -> WriteReport | None:
    if not options["files"]:
        return (load_shipped_if_newer if options["if_newer"] else load_shipped)(dry_run=options["dry_run"])
    return load_files(
        options["files"],
        registry=values.identifier(options["listed_by"]) if options["listed_by"] else None,
        limit=_ANY_SIZE if options["any_size"] else None,
        dry_run=options["dry_run"],
    )
