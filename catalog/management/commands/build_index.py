"""`patchatlas build_index`: rebuilds the shipped symbol index."""

import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog import locations
from catalog.management.base import CatalogCommand
from catalog.management.indexing import add_with_progress
from catalog.upstream import foreign
from catalog.upstream.describing import describe_foreign
from catalog.upstream.shipping import listed_pins, write_shipped
from catalog.upstream.store import index_path, open_index
from catalog.upstream.wheel_reader import Wheel


class Command(CatalogCommand):
    help = "Rebuild the shipped symbol index from the wheels of the listed releases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listing = locations.FIXTURES / "upstream.json"
        parser.add_argument("--releases", type=Path, default=listing, metavar="FILE", help="what to index")
        parser.add_argument("-o", "--output", type=Path, default=locations.SHIPPED_INDEX, metavar="FILE")
        parser.add_argument(
            "--foreign",
            nargs="+",
            type=Path,
            metavar="WHEEL",
            help="only rewrite what is known of torch.nn.Module and of imported functions",
        )

    def run(self, **options: Any) -> None:
        with tempfile.TemporaryDirectory() as folder:
            if options["foreign"]:
                written, shipped = foreign.DESCRIPTION_FILE, open_index(Path(folder), locations.SHIPPED_INDEX)
                written.write_text(describe_foreign(shipped, list(map(Wheel, options["foreign"]))))
            else:
                written, index = options["output"], index_path(Path(folder))
                pins = listed_pins(options["releases"])
                add_with_progress(index, pins, self.console, self.console.print, afresh=True)
                write_shipped(index, written)
        self.stdout.write(f"Wrote {written} ({written.stat().st_size:,} bytes).")
