"""`patchatlas scan`: lists the patches in some sources, and may save them."""

from argparse import ArgumentParser
from collections import Counter
from contextlib import nullcontext
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich.text import Text

from catalog import locations
from catalog.domain.errors import InputError
from catalog.domain.scan import Scan, ScannedPatch
from catalog.domain.vocabulary import Role, Scope
from catalog.management.base import CatalogCommand
from catalog.management.scanning import finish_with_progress, take_in_at_home
from catalog.queries.symbols import current_index
from catalog.scanner.cache import FinishedScan
from catalog.sources.opening import open_source
from catalog.upstream.families import family_of

if TYPE_CHECKING:
    from catalog.scanner.pending import PendingScan

_UNREAD = {"exec": "exec of built source", "policy": "policy for sub-modules"}


class Command(CatalogCommand):
    help = "List the patches in a project's source, which is read and never run. Several run side by side."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "sources",
            nargs="+",
            metavar="SOURCE",
            help="a folder, file, wheel, sdist, git directory, git URL or NAME==VERSION",
        )
        parser.add_argument("--json", action="store_true", help="print JSON, a line for each source")
        parser.add_argument(
            "--save", metavar="OWNER/NAME", help="add the result to the catalog, as this repository"
        )
        parser.add_argument("--commit", help="the commit, branch or tag of a repository (default: HEAD)")
        parser.add_argument("--include-tests", action="store_true", help="read test files too")

    def run(self, **options: Any) -> None:
        sources = options["sources"]
        for option in ("save", "commit"):
            if options[option] is not None and len(sources) > 1:
                raise InputError(f"--{option} goes with one source, and {len(sources)} were given.")
        work = (self._take_in(text, options["commit"], options["include_tests"]) for text in sources)
        scans = finish_with_progress(work, self.console)
        if options["save"] is not None:
            from catalog.ingest.scans import save_scan  # a plain scan starts sooner without it

            report = save_scan(options["save"], scans[0].read())
            self.console.print("\n".join([*report.remarks, *report.lines()]))
        if options["json"]:
            self.stdout.write("\n".join(scan.line for scan in scans))
        elif len(scans) == 1:
            self.stdout.write(_report(scans[0].read()))
        else:
            reports = (
                f"== {text}\n{_report(scan.read())}" for text, scan in zip(sources, scans, strict=True)
            )
            self.stdout.write("\n\n".join(reports))

    def _take_in(self, text: str, commit: str | None, include_tests: bool) -> "FinishedScan | PendingScan":
        with (
            self.console.status(Text(f"Opening {text}")) if self.console.is_terminal else nullcontext(),
            open_source(text, locations.wheel_cache(), commit=commit) as source,
        ):
            return take_in_at_home(source, current_index(), include_tests=include_tests)


def _report(scan: Scan) -> str:
    """Return a scan as text: its patches by file, then what was not read, then the counts."""
    lines = []
    for path, group in groupby(scan.patches, key=lambda patch: patch.path):
        rows = [(_cells(patch), patch) for patch in group]
        width = min(max(len(cells[2]) for cells, _ in rows), 90)
        lines.append(path)
        for (line, role, target, replacement), patch in rows:
            lines.append(f"{line:>6}  {role:<11}  {target:<{width}}  {replacement}".rstrip())
            if patch.role is Role.PATCH and patch.families not in ((), (family_of(patch.target or ""),)):
                lines.append(f"{'':21}for {', '.join(patch.families)}")
            if patch.conditions and patch.role is Role.PATCH:
                lines.append(f"{'':21}when {'; '.join(condition.text for condition in patch.conditions)}")
        lines.append("")
    lines += [f"Skipped {file.path}: {file.reason}" for file in scan.skipped]
    unread = Counter(site.kind for site in scan.unread)
    lines += [
        f"Not read: {_UNREAD[kind]} ({count}; --json lists them)" for kind, count in sorted(unread.items())
    ]
    if scan.new_families:
        lines.append(f"New families, which no fixture knows: {', '.join(scan.new_families)}")
    return "\n".join([*lines, _summary(scan)])


def _cells(patch: ScannedPatch) -> tuple[int, str, str, str]:
    role = "instance" if (patch.role, patch.scope) == (Role.PATCH, Scope.INSTANCE) else patch.role.value
    replacement = f"<- {patch.replacement}" if patch.replacement else ""
    return patch.line, role, patch.target or f"{patch.written} (unresolved)", replacement


def _summary(scan: Scan) -> str:
    real = [patch for patch in scan.patches if patch.role is Role.PATCH]
    shared = [patch for patch in real if patch.scope is Scope.PROCESS]
    unresolved = sum(patch.target is None for patch in shared)
    return (
        f"Patches: {len(real)} ({len(shared)} process-wide, of which {unresolved} unresolved). "
        f"Restores and bookkeeping: {len(scan.patches) - len(real)}. Files skipped: {len(scan.skipped)}."
    )
