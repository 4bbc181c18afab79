"""What the commands that scan a source show while they work."""

from collections.abc import Sequence

from django.conf import settings
from rich.console import Console
from rich.progress import Progress

from catalog.domain.scan import Scan
from catalog.scanner.parallel import finish_all
from catalog.scanner.scan import PendingScan, take_in
from catalog.sources.source import Source
from catalog.upstream.index import SymbolIndex


def scan_with_progress(source: Source, index: SymbolIndex, console: Console) -> Scan:
    return finish_with_progress([take_in_at_home(source, index)], console)[0]


def take_in_at_home(source: Source, index: SymbolIndex, *, include_tests: bool = False) -> Scan | PendingScan:
    """With this installation's libraries and cache."""
    return take_in(
        source,
        index,
        libraries=settings.PATCHED_LIBRARIES,
        cache=settings.HOME / "scans",
        include_tests=include_tests,
    )


def finish_with_progress(work: Sequence[Scan | PendingScan], console: Console) -> list[Scan]:
    sizes = {at: each.size for at, each in enumerate(work) if isinstance(each, PendingScan)}
    first = work[0].info.distribution if isinstance(work[0], PendingScan) else None
    label = f"Scanning {len(sizes)} sources" if len(sizes) > 1 else f"Scanning {first or ''}".strip()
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
