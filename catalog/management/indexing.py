"""What the commands that add releases to an index show while they work."""

from collections.abc import Callable, Iterable
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from catalog import locations
from catalog.upstream.build import IndexingOutcome, add_releases, build_afresh


def add_with_progress(
    path: Path,
    pins: Iterable[tuple[str, str | None]],
    console: Console,
    say: Callable[[str], None],
    *,
    afresh: bool = False,
) -> None:
    """Add releases to an index, with a bar on a terminal and a line for each step elsewhere.

    `say` gets each release's result.
    """
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=None)

    def advance(step: str, done: int, total: int) -> None:
        if bar.disable and step != bar.tasks[0].description:
            console.print(f"{step}…")
        elif not bar.disable:
            bar.start()
        bar.update(task, description=step, completed=done, total=total or None)

    def finished(outcome: IndexingOutcome) -> None:
        if not bar.disable:
            bar.stop()
        for file, reason in outcome.skipped.items():
            console.print(f"The names in {file} stay unknown: {reason}.")
        say(str(outcome))

    try:
        (build_afresh if afresh else add_releases)(path, pins, locations.wheel_cache(), advance, finished)
    finally:
        bar.live.stop()
