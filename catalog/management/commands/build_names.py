"""`patchatlas build_names`: rebuilds the shipped table of model names."""

import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog import locations
from catalog.domain.errors import InputError
from catalog.management.base import CatalogCommand
from catalog.management.naming.classes import KnownClasses
from catalog.management.naming.table import build_table, read_plan
from catalog.resolve.families import shipped_families
from catalog.upstream.store import open_index


class Command(CatalogCommand):
    help = "Rebuild the shipped table of model names from the wheels that the plan pins."

    def add_arguments(self, parser: ArgumentParser) -> None:
        plan = locations.FIXTURES / "model-name-plan.json"
        parser.add_argument("--plan", type=Path, default=plan, metavar="FILE", help="what to read")
        parser.add_argument(
            "-o", "--output", type=Path, default=locations.SHIPPED_MODEL_NAMES, metavar="FILE"
        )

    def run(self, **options: Any) -> None:
        plan, output = read_plan(options["plan"]), options["output"]
        # Not the home's index: releases that were added there would change the bytes.
        with tempfile.TemporaryDirectory() as folder:
            classes = KnownClasses(open_index(Path(folder), locations.SHIPPED_INDEX), shipped_families())
        text = build_table(plan, classes, locations.wheel_cache())
        try:
            output.write_bytes(text.encode())
        except OSError as error:
            raise InputError(f"Could not write {output}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {output} ({output.stat().st_size:,} bytes).")
