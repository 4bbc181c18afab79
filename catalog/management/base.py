import fcntl
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NoReturn

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console, RenderableType

from catalog.domain.errors import InputError
from catalog.management.terminal import TextConsole, TextOutput
from catalog.models import Repository

FOUND_A_PROBLEM = 1
BAD_INPUT = 2
REPORT_FORMATS = ("text", "json", "markdown")


class CatalogCommand(BaseCommand):
    """A command that works on an empty home, and answers bad input with one message and status 2."""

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
            migrate_if_needed()
            self.run(**options)
        except InputError as error:
            raise CommandError(str(error), returncode=BAD_INPUT) from error
        except OperationalError as error:
            cause = " ".join(str(error).split())
            raise CommandError(f"The database is unavailable: {cause}", returncode=BAD_INPUT) from error

    def load_shipped_if_empty(self) -> None:
        if not Repository.objects.exists():
            from catalog.ingest.loading import load_shipped  # most runs start sooner without it

            self.console.print("Loading the shipped catalog. This happens once.")
            load_shipped()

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
        """For progress and messages, on standard error."""
        stream = self.stderr._out
        return TextConsole(file=stream, markup=False, highlight=False, soft_wrap=True)  # type: ignore[arg-type]


def migrate_if_needed() -> None:
    # Two commands may start on one empty home at once.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
