import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog import locations
from catalog.management.base import CatalogCommand
from catalog.management.indexing import add_with_progress
from catalog.upstream.foreign import TORCH_MEMBERS_FILE, describe_torch_module
from catalog.upstream.shipping import listed_pins, write_shipped
from catalog.upstream.wheel_reader import Wheel


class Command(CatalogCommand):
    help = "Rebuild the shipped symbol index from the wheels of the listed releases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listing = locations.FIXTURES / "upstream.json"
        parser.add_argument("--releases", type=Path, default=listing, metavar="FILE", help="what to index")
        parser.add_argument("-o", "--output", type=Path, default=locations.SHIPPED_INDEX, metavar="FILE")
        parser.add_argument(
            "--torch", type=Path, metavar="WHEEL", help="only rewrite the list of torch.nn.Module's members"
        )

    def run(self, **options: Any) -> None:
        written = TORCH_MEMBERS_FILE if options["torch"] else options["output"]
        if options["torch"]:
            written.write_text(describe_torch_module(Wheel(options["torch"])))
        else:
            pins = listed_pins(options["releases"])
            with tempfile.TemporaryDirectory() as folder:
                index = Path(folder) / "symbols.sqlite"
                add_with_progress(index, pins, self.console, self.console.print)
                write_shipped(index, written)
        self.stdout.write(f"Wrote {written} ({written.stat().st_size:,} bytes).")
