"""`patchatlas impact`: says whose patches a change to an indexed library breaks."""

import json
import os
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from catalog import locations
from catalog.domain.errors import InputError
from catalog.management.auditing.impact import as_markdown, as_text
from catalog.management.auditing.libraries import describe_draft, indexed_release, unread_files
from catalog.management.base import REPORT_FORMATS, CatalogCommand
from catalog.queries.auditing.scan_store import current_scan_store, is_version
from catalog.queries.releases.impact import Impact, impact_of
from catalog.queries.symbols import current_index
from catalog.sources.opening import open_source
from catalog.sources.wheels import parse_pin
from catalog.upstream.checkouts import checkouts_in
from catalog.upstream.drafts import DraftIndex, draft_index
from catalog.upstream.index import SymbolIndex


class Command(CatalogCommand):
    help = (
        "Say whose patches a change to an indexed library breaks, silences or leaves behind. "
        "Exits with 1 if it breaks or silences one."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source", metavar="SOURCE", help="a folder, wheel, sdist or NAME==VERSION of an indexed library"
        )
        parser.add_argument(
            "--since",
            metavar="VERSION",
            help="the release to compare with. Default: the indexed release that the source grew from",
        )
        parser.add_argument(
            "--format", choices=REPORT_FORMATS, default="text", help="what to print. Default: text"
        )

    def run(self, **options: Any) -> None:
        self.bring_up_to_date()
        with TemporaryDirectory(prefix="patchatlas-") as folder:
            impact = _impact(options["source"], options["since"], Path(folder))
        if options["format"] == "json":
            self.stdout.write(json.dumps(impact.to_json(), indent=2))
        elif options["format"] == "markdown":
            self.stdout.write(as_markdown(impact))
        else:
            self.show(as_text(impact))
        if impact.fails:
            self.fail()


def _impact(source: str, since: str | None, folder: Path) -> Impact:
    """Return a source's impact. Releases that the index lacks are added to copies of it in `folder`."""
    index, draft = current_index(), None
    if source and "\0" not in source and os.access(source, os.F_OK):
        draft = _draft(index, source, folder / "source")
    else:
        name, library, version = _pin(index, source)
        if index.position(library, version) is None:
            draft = _draft(index, f"{name}=={version}", folder / "source")
    if draft:
        index, name, library, version = draft.index, draft.distribution, draft.library, draft.version
    version = indexed_release(index, library, version)
    position = index.position(library, version) or 0
    if since is not None:
        since = _version_in(since, index, library)
        if index.position(library, since) is None:
            index = _draft(index, f"{name}=={since}", folder / "since").index
    elif position:
        since = index.releases(library)[position - 1]
    else:
        raise InputError(f"No release of {library} before {version} is indexed. Name one with --since.")
    impact = impact_of(index, current_scan_store(), library, indexed_release(index, library, since), version)
    if draft is None:
        return impact
    return replace(impact, remarks=(describe_draft(draft, "The source"),), unread=tuple(unread_files(draft)))


def _pin(index: SymbolIndex, text: str) -> tuple[str, str, str]:
    """Return the distribution, the library and the version that `NAME==VERSION` names."""
    if "==" not in text:
        raise InputError(f"{text!r} is neither a folder, a file nor NAME==VERSION.")
    name, version = parse_pin(text)
    library = index.library_in(name)
    if library is None or version is None:
        raise InputError(f"{name} is not an indexed library. {_choices(index)}")
    distribution = next(each.distribution for each in index.database.releases if each.library == library)
    return distribution, library, version


def _version_in(since: str, index: SymbolIndex, library: str) -> str:
    """Return the version that `--since` gives, alone or in a pin as `audit` takes it."""
    name, is_pin, version = since.rpartition("==")
    if not is_version(version) or (is_pin and index.library_in(name.strip().lower()) != library):
        raise InputError(f"--since takes a version of {library}, not {since!r}.")
    return version.strip()


def _draft(index: SymbolIndex, text: str, folder: Path) -> DraftIndex:
    """Return a copy of the index with the library in this source added."""
    with open_source(text, locations.wheel_cache()) as source:
        for checkout in checkouts_in(source, Path(text).resolve().name, index.libraries()):
            if draft := draft_index(index, checkout, folder):
                return draft
    raise InputError(
        f"{text} is not the source of an indexed library. {_choices(index)} "
        "For a package that patches one, use `patchatlas audit`."
    )


def _choices(index: SymbolIndex) -> str:
    return f"The index has {', '.join(index.libraries())}, and `patchatlas index` adds others."
