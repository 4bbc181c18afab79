"""`patchatlas serve`: the site, after a first load or an upgrade if one is due."""

import os
import re
import socket
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from catalog import locations
from catalog.cores import cores
from catalog.domain.errors import InputError
from catalog.ingest.transaction import writing
from catalog.management.base import BAD_INPUT, CatalogCommand, migrate_if_needed
from catalog.management.companions import start_companion
from catalog.management.server import Server
from catalog.models import CatalogState, Repository
from catalog.queries.revisions import stamp
from catalog.queries.shipped import is_outdated, lacks_history
from catalog.queries.symbols import current_index
from catalog.upstream.store import open_index


class Command(CatalogCommand):
    help = "Run the site and one worker. The shipped data fills an empty catalog, and updates an older one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="Default: %(default)s."
        )
        parser.add_argument(
            "--workers", type=int, metavar="N", help="Site processes. Default: one for each core, up to 4."
        )
        parser.add_argument(
            "--no-worker", action="store_true", help="Leave queued jobs to a `worker` elsewhere."
        )

    def prepare_database(self, options: dict[str, Any]) -> None:
        """Do nothing yet: `run` checks the flags first, and leaves any missing history to the background."""

    def run(self, **options: Any) -> None:
        address = _free_address(options["bind"])
        processes = min(cores(), 4) if options["workers"] is None else options["workers"]
        if processes < 1:
            raise InputError("--workers must be at least 1.")
        self.load_shipped_if_empty()
        migrate_if_needed()
        can_write = self._apply_upgrade()
        self.console.print(f"Patch Atlas is at http://{address}/ (Ctrl-C stops it).")
        with_worker = can_write and not options["no_worker"]
        merge = can_write and is_outdated()
        Server(address, processes, with_worker=with_worker, merge=merge, retry_merge=lacks_history()).run()

    def load_shipped_if_empty(self) -> None:
        """Fill an empty catalog with the newest scans, and meanwhile prepare the site on another core.

        The load has its own process, since every site process would inherit the memory that it leaves.
        """
        if (
            Repository._meta.db_table in connection.introspection.table_names()
            and Repository.objects.exists()
        ):
            return
        self.console.print("Loading the shipped catalog. This happens once.")
        with start_companion("load", "--without-history") as loader:
            with suppress(InputError):  # the loader needs the index too, and reports what is wrong
                open_index(settings.HOME, locations.SHIPPED_INDEX)
            get_resolver().url_patterns  # noqa: B018  (imports the site)
        if loader.returncode < 0:
            raise InputError("The load was killed, perhaps for want of memory. Nothing of it was kept.")
        if loader.returncode:
            raise SystemExit(BAD_INPUT)  # it has named the cause

    def _apply_upgrade(self) -> bool:
        """Apply a newer symbol index, and say what else will happen. Return whether writing is possible."""
        if settings.READ_ONLY:
            self.console.print(
                f"Cannot write in {settings.HOME}: {settings.READ_ONLY}. The site is read-only and runs no "
                "job until that is mended and it is started again."
            )
            return False
        if lacks_history():
            self.console.print("Its history follows in the background. Audits wait until that is loaded.")
            return True
        if is_outdated():  # the merge applies the index too
            self.console.print("This release ships newer data, which is merged in the background.")
            return True
        if not stamp().shipped:
            self.console.print(
                "The catalog holds only what you loaded. `patchatlas load` adds the shipped one."
            )
        if not CatalogState.objects.filter(applied_index=current_index().fingerprint).exists():
            with (
                self.going_on_if_unwritable("The newer symbol index is not applied to the catalog."),
                writing(),
            ):
                pass  # a write begins by comparing the index with the one last applied
        return True


def _free_address(bind: str) -> str:
    """Return `HOST:PORT` if it can be listened on, so as to fail now and not after the load."""
    match = re.fullmatch(r"(?:(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9.-]*):)?([0-9]{1,5})", bind)
    if not match or not 0 < int(match[2]) < 65536:
        raise InputError(f"--bind must look like 127.0.0.1:8000, not {bind!r}.")
    host = match[1] or "127.0.0.1"
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), int(match[2])), family=family).close()
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "No such host"
        raise InputError(f"Cannot listen on {bind}: {cause}. Choose another address with --bind.") from error
    return f"{host}:{match[2]}"
