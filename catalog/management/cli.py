"""The `patchatlas` command, which is also `python manage.py`."""

import atexit
import gc
import io
import os
import sys
import traceback
from difflib import get_close_matches

import django
from django.core.management import BaseCommand, ManagementUtility, get_commands

from catalog.domain.errors import InputError
from catalog.management.usage import USAGE, version

_ALLOCATIONS_PER_COLLECTION = 50_000


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalog.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON and CSV are UTF-8 in any locale. Half a surrogate pair becomes the escape that JSON has for it.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The collector would walk Django's objects many times at the start, and again at the exit.
    gc.disable()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    try:
        match sys.argv[1:]:
            case [] | ["help" | "--help" | "-h"]:
                print(USAGE)
            case ["version" | "--version"]:
                print(f"patchatlas {version()} (Django {django.get_version()})")
            case _:
                _execute()
    except InputError as error:  # from the settings, or the command's name
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        _report(error)
        sys.exit(2)  # Python would exit with 1, which means that an audit found an error


def _execute() -> None:
    """Run the command, and flush its output while a failure can still be reported."""
    try:
        _Commands().execute()
    finally:
        try:
            sys.stdout.flush()  # at the exit, a full disk could no longer be reported
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(f"Cannot write the output: {error.strerror}.") from error


def _report(error: Exception) -> None:
    """Print one line for a failure of the machine or the stored data, as Django's own commands meet them."""
    from catalog.failures import failure_of

    if failure := failure_of(error):
        print(f"Error: {failure.message}", file=sys.stderr)
    else:
        traceback.print_exception(error)


class _Commands(ManagementUtility):
    """Django's dispatcher, with our own answer to an unknown command."""

    def fetch_command(self, subcommand: str) -> BaseCommand:
        """Return the command, or refuse it with status 2: Django's 1 would mean an audit's error."""
        if subcommand not in get_commands() and not self.settings_exception:
            hint = "".join(
                f"Did you mean {name}? " for name in get_close_matches(subcommand, get_commands(), 1)
            )
            raise InputError(f"There is no command {subcommand!r}. {hint}`patchatlas --help` lists them.")
        command = super().fetch_command(subcommand)
        gc.freeze()
        gc.enable()
        return command
