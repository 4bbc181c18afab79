"""`patchatlas loaddata`: Django's command, extended to the catalog's own files."""

import lzma
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core import serializers
from django.core.exceptions import FieldDoesNotExist
from django.core.management import CommandError
from django.core.management.commands import loaddata
from django.core.serializers.base import DeserializationError
from django.db import DataError, IntegrityError

from catalog.domain.errors import InputError
from catalog.formats.text import decompressed
from catalog.management.base import CatalogCommand
from catalog.management.loading import load_files, print_report

# How `dumpdata` begins JSON or JSON Lines. With nothing to write, it writes an empty list.
_DJANGOS_START = re.compile(r'\s*(?:\[\s*\]|\[?\s*\{\s*"(?:model|pk|fields)"\s*:)')
_ONLY_DJANGO_READS = {".xml", ".yaml", ".zip", ".bz2", ".lzma"}
_START_BYTES = 1000
_BAD_RECORD = (DataError, FieldDoesNotExist, IntegrityError, OverflowError, ValueError)


class Command(CatalogCommand, loaddata.Command):
    """Django's own, except that it also reads what `load` reads, and works on an empty home."""

    help = "Load what `dumpdata` wrote, or the catalog's own files as `load` does."

    def handle(self, *labels: Any, **options: Any) -> None:
        super().handle(labels=labels, **options)

    def run(self, **options: Any) -> None:
        try:
            loaddata.Command.handle(self, *options["labels"], **options)
        except UnicodeDecodeError as error:
            raise InputError(f"{error.args[0]}. Django reads only UTF-8.") from error
        except (CommandError, DeserializationError, *_BAD_RECORD) as error:
            # Django names the file, but may leave what is wrong with it to the error behind.
            said, behind = str(error), str(error.__cause__ or "")
            is_unsaid = isinstance(error, DeserializationError) and behind not in said
            raise InputError(" ".join((f"{said} {behind}" if is_unsaid else said).split())) from error

    def loaddata(self, fixture_labels: Any) -> None:
        """Load the catalog's files together, and leave the others to Django, all in one transaction."""
        self.serialization_formats = serializers.get_public_serializer_formats()  # for `find_fixtures`
        files = {label: self._catalog_files(label) for label in fixture_labels}
        if ours := [path for paths in files.values() for path in paths]:
            if self.excluded_models or self.excluded_apps or self.app_label:
                raise InputError(
                    f"--exclude and --app are for Django's own format, which {ours[0]} is not in."
                )
            report = load_files(ours)
            if self.verbosity:
                print_report(self, report)
        super().loaddata([label for label, paths in files.items() if not paths])

    def _catalog_files(self, label: str) -> list[Path]:
        """Return the files that a label names, unless they are in Django's format."""
        if label == loaddata.READ_STDIN:
            return []
        # Django also finds a file by its name without the ending.
        paths = (
            [Path(label)] if Path(label).exists() else [Path(each[0]) for each in self.find_fixtures(label)]
        )
        return [] if any(map(_is_djangos, paths)) else paths


def _is_djangos(path: Path) -> bool:
    """Whether a file is in a format that `dumpdata` writes."""
    if not _ONLY_DJANGO_READS.isdisjoint(path.suffixes):
        return True
    # `load` names the cause where a file cannot be read. A pipe must not be read twice.
    with suppress(OSError, EOFError, lzma.LZMAError, zlib.error):
        if path.is_file():
            with path.open("rb") as stream:
                start = decompressed(stream).read(_START_BYTES)
            # Also in an encoding that Django refuses, so that the message is about that.
            return bool(_DJANGOS_START.match(start.decode("ascii", "ignore").replace("\0", "")))
    return False
