from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog.formats import values
from catalog.formats.document import Document
from catalog.formats.lists import read_file
from catalog.ingest.loading import load, load_shipped
from catalog.ingest.report import Report
from catalog.management.base import CatalogCommand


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

    def run(self, **options: Any) -> None:
        with self.console.status("Loading"):
            report = _load(options["files"], options["listed_by"], dry_run=options["dry_run"])
        for remark in report.remarks:
            self.console.print(remark)
        self.stdout.write("\n".join(report.lines()))
        if options["dry_run"]:
            self.stdout.write("This was a dry run: nothing was changed.")


def _load(files: list[Path], listed_by: str | None, *, dry_run: bool) -> Report:
    if not files:
        return load_shipped(dry_run=dry_run)
    registry = values.identifier(listed_by) if listed_by else None
    return load((_read(path, registry) for path in files), dry_run=dry_run)


def _read(path: Path, registry: str | None) -> Document:
    document = read_file(path)
    for record in document.architectures if registry else ():
        record["listed_by"] = [registry]
    return document
