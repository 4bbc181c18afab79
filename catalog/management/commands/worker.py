"""`patchatlas worker`: runs queued jobs."""

from argparse import ArgumentParser
from typing import Any

from catalog.jobs.worker import work
from catalog.management.base import CatalogCommand
from catalog.models import Job


class Command(CatalogCommand):
    help = "Run queued jobs. On PostgreSQL, any number of workers may share the queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--until-empty", action="store_true", help="Stop when no job waits or runs.")

    def run(self, **options: Any) -> None:
        work(self._report, until_empty=options["until_empty"])

    def _report(self, job: Job) -> None:
        self.console.print(f"{job}: {job.state}. {job.outcome}")
