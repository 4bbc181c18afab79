"""`patchatlas index`: adds releases to the symbol index."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from catalog.ingest.symbols import publish_index
from catalog.management.base import CatalogCommand
from catalog.management.indexing import add_with_progress
from catalog.queries.symbols import current_index
from catalog.sources.wheels import parse_pin
from catalog.upstream.store import index_path

INTERRUPTED = 130


class Command(CatalogCommand):
    help = "Add releases of an upstream library to the symbol index. Wheels are read, never run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "pins", nargs="+", metavar="NAME[==VERSION]", help="without a version, the newest release"
        )

    def run(self, **options: Any) -> None:
        pins = [parse_pin(pin) for pin in options["pins"]]
        current_index()  # Unpacks the shipped index into an empty home.
        try:
            add_with_progress(index_path(settings.HOME), pins, self.console, self.stdout.write)
        except KeyboardInterrupt:
            message = "Interrupted. The finished releases are kept; run the command again to carry on."
            raise CommandError(message, returncode=INTERRUPTED) from None
        finally:
            publish_index()
