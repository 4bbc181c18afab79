"""`patchatlas audit`: checks a stack that is given as files, folders, pins or an environment."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from catalog.audit.findings import Finding, Severity
from catalog.audit.reports.since import report_since
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention, Paste
from catalog.management.auditing.arguments import AuditArguments, sort_arguments
from catalog.management.auditing.libraries import LocalLibraries, indexed_release
from catalog.management.auditing.markdown import as_markdown
from catalog.management.auditing.printing import paragraphs
from catalog.management.auditing.supply import ScanSupplier, mention_of
from catalog.management.base import REPORT_FORMATS, CatalogCommand
from catalog.queries.auditing.answers import Answer, answer
from catalog.queries.auditing.focusing import focus_on
from catalog.queries.auditing.frames import installed_as
from catalog.queries.auditing.objects import to_json
from catalog.queries.auditing.questions import from_paste, read
from catalog.queries.auditing.scan_store import current_scan_store
from catalog.sources.environments import installed_for
from catalog.sources.wheels import parse_pin
from catalog.upstream.families import TRANSFORMERS


class Command(CatalogCommand):
    help = "Check which patches of a stack break, do nothing or overlap. Exits with 1 if one raises."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "stack",
            nargs="*",
            metavar="FILE | - | FOLDER | NAME==VERSION",
            help="a listing, lock file or traceback; a local source; or a pin. Default: what is installed",
        )
        parser.add_argument("--python", metavar="PATH", help="check the environment of this interpreter")
        parser.add_argument(
            "--architecture",
            metavar="NAME",
            help="only what can meet this model: a Hub id, architecture or family",
        )
        parser.add_argument(
            "--since",
            metavar="NAME==VERSION",
            help="only the findings that this release of an indexed library does not have",
        )
        parser.add_argument(
            "--fail-on",
            choices=("error", "warning"),
            default="error",
            help="exit with 1 for an error that arises by default (the default), or for any error or warning",
        )
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--format", choices=REPORT_FORMATS, help="what to print. Default: text")
        output.add_argument("--json", action="store_true", help="the same as --format json")

    def run(self, **options: Any) -> None:
        self.bring_up_to_date()
        supplier = ScanSupplier(current_scan_store(), self.console)
        store = supplier.store
        focus = focus_on(options["architecture"] or "", supplier.index)
        arguments = sort_arguments(options["stack"], store.known_names(supplier.index))
        python = options["python"] or (None if options["stack"] else sys.executable)
        since = None if options["since"] is None else _baseline(options["since"], supplier)
        with TemporaryDirectory(prefix="patchatlas-") as folder:
            libraries = LocalLibraries(supplier, Path(folder))
            paste = self._gather(arguments, python, supplier, libraries)
            index = libraries.index
            question = from_paste(paste, store, index, scanned=supplier.scanned)
            found = answer(replace(question, focus=focus or question.focus), store, index, supplier.scanned)
            found = replace(found, given_remarks=libraries.remarks(patchers=bool(found.reports)))
            if since:
                found = _new_since(found, *since)
            if options["json"] or options["format"] == "json":
                self.stdout.write(json.dumps(to_json(found, paste), indent=2))
            elif options["format"] == "markdown":
                self.stdout.write(as_markdown(found, store, supplier.scanned.values()))
            else:
                self.show(paragraphs(found))
        if any(_fails(finding, options["fail_on"]) for finding in found.findings):
            self.fail()

    def _gather(
        self, arguments: AuditArguments, python: str | None, supplier: ScanSupplier, libraries: LocalLibraries
    ) -> Paste:
        """Return the whole stack. Pins beat local packages, which beat files, which beat the environment."""
        paste = _read_files(arguments, supplier)
        installed = {
            supplier.store.told_apart(mention_of(each)): each
            for each in (installed_for(python) if python else ())
        }
        listed = _without(paste.packages, arguments.pins)
        present = _without(installed, [*arguments.pins, *listed])
        supplier.index_releases(arguments.pins, insist=True)
        supplier.index_releases([*listed, *present], insist=False)
        local = [each for path in arguments.local for each in libraries.add_local(path, arguments.pins)]
        local = _without(local, arguments.pins)
        stronger = [*local, *map(Mention, libraries.distributions)]
        listed, present = _without(listed, stronger), _without(present, stronger)
        for mention in arguments.pins:
            supplier.add_pin(mention)
        passed = {installed_as(frame, {each.name for each in listed}) for frame in paste.frames}
        for mention in listed:
            supplier.add_listed(mention, in_traceback=mention.name in passed)
        present = [
            each for mention in present for each in libraries.add_installed(mention, installed[mention])
        ]
        return replace(paste, packages=tuple(dict.fromkeys([*arguments.pins, *local, *listed, *present])))


def _fails(finding: Finding, level: str) -> bool:
    if level == Severity.WARNING:
        return finding.severity is not Severity.NOTE
    return finding.stops


def _baseline(pin: str, supplier: ScanSupplier) -> tuple[str, str]:
    """Return the library and the release that `--since` names, after indexing that release if need be."""
    name, version = parse_pin(pin)
    library = supplier.index.library_in(name)
    if library is None or version is None:
        known = ", ".join(supplier.index.libraries())
        raise InputError(f"--since takes NAME==VERSION of an indexed library ({known}), not {pin!r}.")
    supplier.index_releases([Mention(name, version)], insist=True)
    return library, indexed_release(supplier.index, library, version)


def _new_since(found: Answer, library: str, release: str) -> Answer:
    if any(library not in report.combination.installed for report in found.reports):
        raise InputError(f"--since has nothing to compare with: the stack names no version of {library}.")
    reports = [report_since(report, found.index, library, release) for report in found.reports]
    return replace(found, reports=reports, since=f"{library} {release}")


def _read_files(arguments: AuditArguments, supplier: ScanSupplier) -> Paste:
    """Return what the given files name, with the pins that their constraints add."""
    read_all = partial(read, store=supplier.store, index=supplier.index)
    texts = list(arguments.texts.values())
    paste = read_all("\n".join(texts))
    if texts and paste == Paste():
        raise InputError(f"{', '.join(arguments.texts)}: no package, version, model or error was recognised.")
    # A constraint installs nothing, but a patching package brings transformers with it.
    wanted = {TRANSFORMERS, *(each.name for each in paste.packages)}
    constraints = read_all("\n".join(arguments.constraints.values())).packages
    pins = [str(each) for each in constraints if each.name in wanted]
    return read_all("\n".join([*pins, *texts])) if pins else paste


def _without(mentions: Iterable[Mention], stronger: list[Mention]) -> list[Mention]:
    """Return the mentions of packages that no stronger source names."""
    names = {mention.name for mention in stronger}
    return [mention for mention in mentions if mention.name not in names]
