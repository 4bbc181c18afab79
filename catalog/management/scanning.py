"""What the commands that scan a source show while they work."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.conf import settings
from rich.console import Console

from catalog.domain.scan import Scan
from catalog.scanner.cache import FinishedScan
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
    """With this installation's libraries and cache."""
    return take_in(
        source,
        index,
        libraries=settings.PATCHED_LIBRARIES,
        cache=settings.HOME / "scans",
        include_tests=include_tests,
    )


def finish_with_progress(
    work: Sequence["FinishedScan | PendingScan"], console: Console
) -> list[FinishedScan]:
    pending = {at: each for at, each in enumerate(work) if not isinstance(each, FinishedScan)}
    if not pending:
        return [each for each in work if isinstance(each, FinishedScan)]
    # A rescan starts sooner without these.
    from rich.progress import Progress

    from catalog.scanner.parallel import finish_all

    sizes = {at: each.size for at, each in pending.items()}
    names = [each.info.distribution or "" for each in pending.values()]
    label = f"Scanning {len(names)} sources" if len(names) > 1 else f"Scanning {names[0]}".strip()
    done: dict[int, float] = {}
    # Refreshing by itself takes a thread, which a process must not have when it forks.
    with Progress(
        console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=sum(sizes.values()))

        def show(at: int, share: float) -> None:
            done[at] = share * sizes[at]
            bar.update(task, completed=sum(done.values()), refresh=True)

        return finish_all(work, show)
