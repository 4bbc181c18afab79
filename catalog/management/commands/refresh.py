"""`patchatlas refresh`: queues rescans and index runs."""

from argparse import ArgumentParser
from typing import Any

from catalog.domain.errors import InputError
from catalog.formats import values
from catalog.jobs.queue import enqueue, enqueue_scans, forget_old
from catalog.management.base import CatalogCommand
from catalog.models import JobKind, Repository
from catalog.queries.symbols import current_index


class Command(CatalogCommand):
    help = (
        "Queue a scan of each project's newest commit and wheel, and an index run for new upstream releases."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="OWNER/NAME", help="Only these, and no index run.")

    def run(self, **options: Any) -> None:
        chosen = [_repository(name) for name in options["names"]]
        self.warn_if_empty()
        forget_old()
        # Indexing comes first, so that the scans resolve their targets in the newest releases.
        upstream = set() if chosen else {each.distribution for each in current_index().database.releases}
        jobs = [enqueue(JobKind.INDEX, name) for name in sorted(upstream)]
        jobs += [job for each in chosen or Repository.objects.all() for job in enqueue_scans(each)]
        new = sum(is_new for _, is_new in jobs)
        self.stdout.write(f"Jobs: {new:,} queued, {len(jobs) - new:,} in the queue already.")


def _repository(name: str) -> Repository:
    try:
        return Repository.objects.get(key=values.repository_name(name).lower())
    except (InputError, Repository.DoesNotExist):
        raise InputError(f"{name!r} is not a repository in the catalog, so nothing was queued.") from None
