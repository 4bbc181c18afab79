import os
import re
import socket
from argparse import ArgumentParser
from typing import Any

from catalog.cores import cores
from catalog.domain.errors import InputError
from catalog.ingest.transaction import writing
from catalog.management.base import CatalogCommand
from catalog.management.server import Server


class Command(CatalogCommand):
    help = "Run the site and one worker. An empty catalog is first filled from the shipped fixtures."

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

    def run(self, **options: Any) -> None:
        address = _free_address(options["bind"])
        processes = min(cores(), 4) if options["workers"] is None else options["workers"]
        if processes < 1:
            raise InputError("--workers must be at least 1.")
        self.load_shipped_if_empty()
        with writing():
            pass  # an upgrade may have brought a newer symbol index, which a write applies
        self.console.print(f"Patch Atlas is at http://{address}/ (Ctrl-C stops it).")
        Server(address, processes, with_worker=not options["no_worker"]).run()  # type: ignore[no-untyped-call]


def _free_address(bind: str) -> str:
    """Fail now, with the cause, and not after the catalog has loaded."""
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
