"""`patchatlas export`: writes the catalog as JSON or CSV."""

import os
import tempfile
from argparse import ArgumentParser
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from catalog.domain.errors import InputError
from catalog.management.base import CatalogCommand
from catalog.models import Patch
from catalog.queries.exports.backup import backup_json
from catalog.queries.exports.curation import curation_json
from catalog.queries.exports.streams import patches_csv


class Command(CatalogCommand):
    help = "Write the catalog as it stands. The JSON is a whole backup, which `load` restores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--format", choices=["json", "csv"], help="Default: csv for a .csv file, else json."
        )
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="Default: standard output.")
        parser.add_argument(
            "--curation", action="store_true", help="Only what curators here decided and added, as JSON."
        )

    def run(self, **options: Any) -> None:
        output = options["output"]
        as_csv = options["format"] == "csv" or (
            not options["format"] and output and output.suffix.lower() == ".csv"
        )
        if options["curation"] and as_csv:
            raise InputError("Curation is written as JSON, not as CSV.")
        self.warn_if_empty()
        # If the writing stops early, the open queries must end before their connection does.
        with closing(_pieces(as_csv=bool(as_csv), curation=options["curation"])) as pieces:
            self._write(pieces, output)

    def _write(self, pieces: Iterable[str], output: Path | None) -> None:
        if output is None or str(output) == "-":
            # Past the wrapper, since data keeps its control characters.
            self.stdout._out.writelines(pieces)  # type: ignore[attr-defined]
            return
        try:
            _write_whole(output, pieces)
        except OSError as error:
            raise InputError(f"Cannot write {output}: {error.strerror}.") from error
        self.console.print(f"Wrote {output}.")


def _pieces(*, as_csv: bool, curation: bool) -> Generator[str]:
    document = curation_json if curation else backup_json
    yield from patches_csv(Patch.objects.all(), "hidden") if as_csv else document()


def _write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write a file whole or not at all, so that an export that fails leaves the last backup in place."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.writelines(pieces)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
