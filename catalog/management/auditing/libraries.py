"""Local sources that are an indexed library itself, and so stand for it in an audit."""

from collections.abc import Collection, Iterator
from pathlib import Path

from catalog import locations
from catalog.audit.wording import counted
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention
from catalog.management.auditing.supply import ScanSupplier
from catalog.sources.environments import Installed
from catalog.sources.opening import installed_source, open_source
from catalog.sources.source import Source
from catalog.upstream.checkouts import checkouts_in
from catalog.upstream.drafts import DraftIndex, draft_index
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


class LocalLibraries:
    """Adds libraries to copies of the index. Scans keep to the stored one, which keys their cache."""

    def __init__(self, supplier: ScanSupplier, folder: Path) -> None:
        """`folder` takes the copies of the index, and must last as long as `index` is used."""
        self._supplier, self._folder = supplier, folder
        self._drafts: dict[str, DraftIndex] = {}
        self._remarks: list[str] = []

    @property
    def index(self) -> SymbolIndex:
        """The stored index, with the libraries that were added. Each copy is made from the one before."""
        return [self._supplier.index, *(draft.index for draft in self._drafts.values())][-1]

    @property
    def distributions(self) -> list[str]:
        """The names that pip installs the added libraries by."""
        return [draft.distribution for draft in self._drafts.values()]

    def add_local(self, path: str, pins: Collection[Mention]) -> list[Mention]:
        """Return what a folder or an archive stands for: a library, a patching package, or both."""
        pinned = {self.index.library_in(pin.name): pin for pin in pins}
        with open_source(str(Path(path).absolute()), locations.wheel_cache()) as source:
            found = self._add(source, path, Path(path).resolve().name, pinned)
        return found or [self._supplier.add_local(path)]

    def add_installed(self, mention: Mention, installed: Installed) -> list[Mention]:
        """Return what an installed package stands for. A library from a URL or folder is read as it is."""
        found: list[Mention] = []
        if mention.direct and self.index.library_in(mention.name):
            label = f"The installed {mention.name}"
            if installed.editable and installed.editable.is_dir():
                with open_source(str(installed.editable), locations.wheel_cache()) as source:
                    found = self._add(source, label, "", {})
            else:
                source = installed_source(installed.root, installed.files, mention.name, mention.version)
                found = self._add(source, label, "", {})
        if not found:
            self._supplier.add_installed(mention, installed)
        return found or [mention]

    def remarks(self, *, patchers: bool) -> tuple[str, ...]:
        """Return what was assumed. `patchers` is whether the audit had any package to check."""
        hint = "`patchatlas impact` checks a library's source against every project in the catalog."
        return (*self._remarks, *([hint] if self._drafts and not patchers else []))

    def _add(self, source: Source, label: str, name: str, pinned: dict[str | None, Mention]) -> list[Mention]:
        """Add the library in a source, if it has one, and return the packages that the source stands for."""
        for checkout in checkouts_in(source, name, self.index.libraries()):
            library = checkout.library
            draft = draft_index(self.index, checkout, self._folder / str(len(self._remarks)))
            if draft is None:
                self._remarks.append(
                    f"{label} has a package {library}, but too few of that library's modules to stand for it."
                )
            elif library in pinned:
                self._remarks.append(f"{label} is not checked, since {pinned[library]} is given too.")
                return [pinned[library]]
            elif library in self._drafts:
                raise InputError(f"{label} is a second source of {library}. Give only one.")
            else:
                self._drafts[library] = draft
                self._remarks += [describe_draft(draft, label), *unread_files(draft)]
                return self._mentions(draft, source)
        return []

    def _mentions(self, draft: DraftIndex, source: Source) -> list[Mention]:
        mention = Mention(draft.library, draft.version)
        patches_too = (
            draft.distribution in self._supplier.store.repositories or TRANSFORMERS in source.info.requires
        )
        if patches_too and draft.library != TRANSFORMERS:
            self._supplier.add_source(mention, source)
        return [mention]


def describe_draft(draft: DraftIndex, label: str) -> str:
    """Return how a source was read, as a sentence or two."""
    sentence = f"{label} stands for {draft.library} {draft.version}"
    if draft.base:
        sentence += f", and differs from {draft.base} in {counted(draft.changed_modules, 'module')}"
    return f"{sentence}." + (
        "" if draft.states_version else " It states no version, and is most like that one."
    )


def unread_files(draft: DraftIndex) -> Iterator[str]:
    for file, reason in sorted(draft.skipped.items()):
        yield f"The names in {file} stay unknown: {reason}."


def indexed_release(index: SymbolIndex, library: str, version: str) -> str:
    """Return a release's version as the index spells it."""
    position = index.position(library, version)
    if position is None:
        raise InputError(f"{version} is not an indexed release of {library}.")
    return index.releases(library)[position]
