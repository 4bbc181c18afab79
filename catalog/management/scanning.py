"""What the commands that scan a source show while they work."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from django.conf import settings
from rich.console import Console

from catalog.domain.scan import Scan
from catalog.scanner.cache import FinishedScan
from catalog.scanner.parallel import finish_all
from catalog.scanner.scan import take_in
from catalog.sources.source import Source
from catalog.upstream.index import SymbolIndex

if TYPE_CHECKING:
    from catalog.scanner.pending import PendingScan


def scan_with_progress(source: Source, index: SymbolIndex, console: Console) -> Scan:
    return finish_with_progress([take_in_at_home(source, index)], console)[0].read()


def take_in_at_home(
    source: Source, index: SymbolIndex, *, include_tests: bool = False
) -> "FinishedScan | PendingScan":
    """Call `take_in` with this installation's libraries and cache."""
    return take_in(
        source,
        index,
        libraries=settings.PATCHED_LIBRARIES,
        cache=settings.HOME / "scans",
        include_tests=include_tests,
    )


def finish_with_progress(
    work: Iterable["FinishedScan | PendingScan"], console: Console
) -> list[FinishedScan]:
    """Finish the scans and return them, with a bar on a terminal."""
    if not console.is_terminal:
        return finish_all(work, lambda at, share: None)
    from rich.progress import Progress  # a program that reads the output need not wait for it

    pending: dict[int, PendingScan] = {}
    done: dict[int, float] = {}
    # Refreshing by itself takes a thread, which a process must not have when it forks.
    bar = Progress(console=console, transient=True, auto_refresh=False)
    task = bar.add_task("")

    def noted() -> Iterator["FinishedScan | PendingScan"]:
        for at, each in enumerate(work):
            if not isinstance(each, FinishedScan):
                pending[at] = each
            yield each
        if pending:
            total = sum(each.size for each in pending.values())
            bar.update(task, description=_label([*pending.values()]), total=total)
            bar.start()

    def show(at: int, share: float) -> None:
        done[at] = share * pending[at].size
        bar.update(task, completed=sum(done.values()), refresh=True)

    try:
        return finish_all(noted(), show)
    finally:
        bar.stop()


def _label(pending: list["PendingScan"]) -> str:
    if len(pending) > 1:
        return f"Scanning {len(pending)} sources"
    return f"Scanning {pending[0].info.distribution or ''}".strip()
