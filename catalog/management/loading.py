"""What `load` and `loaddata` share."""

from collections.abc import Iterable
from pathlib import Path

from catalog import locations
from catalog.formats.document import Document
from catalog.formats.lists import read_file
from catalog.ingest.loading import load
from catalog.ingest.report import WriteReport
from catalog.management.base import CatalogCommand

# These lie among the fixtures, so `fixtures/*` names them, but they are no part of the catalog.
_NOT_FOR_LOADING = (
    *("scan-plan.json", "model-name-plan.json", "upstream.json"),
    *(locations.SHIPPED_HINTS.name, locations.SHIPPED_MODEL_NAMES.name, locations.SHIPPED_INDEX.name),
)


def load_files(
    paths: Iterable[Path], *, registry: str | None = None, limit: int | None = None, dry_run: bool = False
) -> WriteReport:
    """Load files, all of them or none. `registry` is credited with the architectures in them."""
    return load((_read(path, registry, limit) for path in paths), dry_run=dry_run)


def print_report(command: CatalogCommand, report: WriteReport) -> None:
    for remark in report.remarks:
        command.console.print(remark)
    command.stdout.write("\n".join(report.lines()))


def _read(path: Path, registry: str | None, limit: int | None) -> Document:
    if path.name in _NOT_FOR_LOADING and path.absolute().parent.name == locations.FIXTURES.name:
        return Document(str(path), remarks=[f"{path}: passed over, since it is no part of the catalog."])
    document = read_file(path, limit)
    for record in document.architectures if registry else ():
        record["listed_by"] = [registry]
    return document
