"""What the commands that scan a source show while they work."""

from django.conf import settings
from rich.console import Console
from rich.progress import Progress

from catalog.domain.scan import Scan
from catalog.scanner.scan import scan_source
from catalog.sources.source import Source
from catalog.upstream.index import SymbolIndex


def scan_with_progress(
    source: Source, index: SymbolIndex, console: Console, *, include_tests: bool = False
) -> Scan:
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(f"Scanning {source.info.distribution or ''}".strip(), total=None)
        return scan_source(
            source,
            index,
            libraries=settings.PATCHED_LIBRARIES,
            cache=settings.HOME / "scans",
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            include_tests=include_tests,
        )
