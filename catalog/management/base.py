"""The base class of the catalog's commands."""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, NoReturn

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console, RenderableType

from catalog.domain.errors import InputError
from catalog.failures import FailureCause, failure_of
from catalog.management.terminal import TextConsole, TextOutput
from catalog.models import Repository
from catalog.queries.shipped import is_outdated, lacks_history

FOUND_A_PROBLEM = 1
BAD_INPUT = 2
REPORT_FORMATS = ("text", "json", "markdown")
_FOLDER_IN_MEMORY = "/dev/shm"


class CatalogCommand(BaseCommand):
    """A command that works on an empty home, and ends a failure with one line and status 2."""

    requires_system_checks: list[str] = []
    # Django's options still work, but would bury a command's own in its help.
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout, self.stderr = TextOutput(self.stdout), TextOutput(self.stderr)
        try:
            _find_temporary_folder()
            self.prepare_database(options)
            self.run(**options)
        except InputError as error:
            raise CommandError(str(error), returncode=BAD_INPUT) from error
        except Exception as error:
            if failure := failure_of(error):
                raise CommandError(failure.message, returncode=BAD_INPUT) from error
            raise

    def prepare_database(self, options: dict[str, Any]) -> None:
        """Migrate, and finish a first load that `serve` began, so that no command works on half a catalog."""
        migrate_if_needed()
        if lacks_history():
            from catalog.ingest.loading import load_shipped_if_newer

            self.console.print("Loading the history of the shipped catalog. This happens once.")
            load_shipped_if_newer()

    def load_shipped_if_empty(self) -> None:
        if not Repository.objects.exists():
            from catalog.ingest.loading import load_shipped  # most runs start sooner without it

            self.console.print("Loading the shipped catalog. This happens once.")
            load_shipped()

    def bring_up_to_date(self) -> None:
        """Fill an empty catalog, or merge newer shipped data into an older one, before answering from it."""
        self.load_shipped_if_empty()
        if is_outdated():
            from catalog.ingest.loading import load_shipped_if_newer

            self.console.print("Merging the newer data that this release ships. This happens once.")
            with self.going_on_if_unwritable("Going on with the older data."):
                load_shipped_if_newer()

    @contextmanager
    def going_on_if_unwritable(self, consequence: str) -> Iterator[None]:
        """Name the cause if the block cannot write, and carry on: for a write that reading can do without."""
        try:
            yield
        except DatabaseError as error:
            failure = failure_of(error)
            if failure is None or failure.cause not in (FailureCause.UNWRITABLE, FailureCause.AWAY):
                raise
            self.console.print(f"{failure.message} {consequence}")

    def warn_if_empty(self) -> None:
        if not Repository.objects.exists():
            self.console.print("The catalog holds no project. `patchatlas load` brings the shipped ones.")

    def show(self, paragraphs: Iterable[RenderableType]) -> None:
        """Print a report. Only a terminal gets colours and wrapped lines."""
        output = TextConsole(file=self.stdout._out, highlight=False)  # type: ignore[arg-type]
        output.width = output.width if output.is_terminal else 10_000
        output.print(*paragraphs, sep="\n")

    def fail(self) -> NoReturn:
        """End with the status that says that something was found."""
        self.stdout.flush()
        raise SystemExit(FOUND_A_PROBLEM)

    @cached_property
    def console(self) -> Console:
        """The console for progress and messages, on standard error."""
        stream = self.stderr._out
        return TextConsole(file=stream, markup=False, highlight=False, soft_wrap=True)  # type: ignore[arg-type]


def _find_temporary_folder() -> None:
    """Fall back on a temporary folder in memory if the disk has none that can be written.

    A full disk often holds /tmp too, and gunicorn and the audit need one even to read.
    """
    try:
        tempfile.gettempdir()
    except FileNotFoundError as error:
        if not os.access(_FOLDER_IN_MEMORY, os.W_OK):
            raise InputError(f"{error.strerror}. Make room there, or set TMPDIR.") from error
        tempfile.tempdir = _FOLDER_IN_MEMORY


def migrate_if_needed() -> None:
    """Apply any migrations that the database lacks."""
    with ExitStack() as stack:
        # Two commands may start on one empty home at once. Where no lock can be made, reading still works.
        with suppress(OSError):
            fcntl.flock(stack.enter_context((settings.HOME / "migrate.lock").open("w")), fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if settings.READ_ONLY:
            raise InputError(
                f"Cannot set up the database in {settings.HOME} for this release: {settings.READ_ONLY}."
            )
        try:
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        except MigrationSchemaMissing as error:
            raise error.__context__ or error from None  # the database's own error names the cause
