"""What the evidence alone says of a patch and of its file, before any curator speaks."""

from dataclasses import dataclass

from catalog.domain.families import families_in, family_fields
from catalog.domain.links import blob_url, released_file_url, tagged_url
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Evidence, SnapshotKind, State
from catalog.formats.document import LABELLED
from catalog.formats.patch_fields import FIELDS
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import LedgerPatch, LedgerSighting, LedgerSnapshot

UNSAID: Json = {field.name: field.kind.default for field in FIELDS if field.loaded}
# What a listed row said of these gives way to a scan, even to one that says nothing.
_ONLY_AS_SCANNED = {
    name: UNSAID[name]
    for name in (
        *("replacement", "replacement_cut", "feature", "purpose", "hardware", "trigger", "switches"),
        *("entry_points", "options", "area"),
    )
}


@dataclass(frozen=True, slots=True)
class DerivedFile:
    """A file's path and link, and the derived values of its patches by their ids."""

    path: str
    source_url: str
    patches: dict[str, Json]


def derive_file(ledger: Ledger, package_path: str, repository_url: str) -> DerivedFile:
    """Return what the ledger says of one file and of each patch in it."""
    patches = ledger.files[package_path]
    pairs = [pair for patch in patches for pair in patch.sightings.items()]
    # A patch that moved here was also seen in other files.
    spellings = {
        path for path in {sighting.path for _, sighting in pairs} if ledger.file_of(path) == package_path
    }
    pairs = [pair for pair in pairs if pair[1].path in spellings] or pairs
    snapshot, sighting = min(pairs, key=lambda pair: (pair[0].is_release, pair[0].position, pair[1].path))
    # Only a commit, a list or a tag knows where the repository keeps the file.
    if snapshot.is_release or sighting.facts.get("release"):
        url = released_file_url(repository_url, ledger.tags, snapshot.ref, sighting.path)
    else:
        url = blob_url(repository_url, "HEAD", sighting.path)
    holders = [each for each in ledger.snapshots.values() if each.could_hold(package_path, sighting.path)]
    location = _FileLocation(ledger, repository_url, sighting.path, url)
    return DerivedFile(sighting.path, url, {patch.id: _derive(patch, holders, location) for patch in patches})


@dataclass(frozen=True, slots=True)
class _FileLocation:
    """A file in its repository."""

    ledger: Ledger
    repository_url: str
    path: str
    url: str

    def line_url(self, snapshot: LedgerSnapshot, sighting: LedgerSighting) -> str | None:
        """Return the link to a scanned line. A release has one only through its tag."""
        if snapshot.is_release:
            return tagged_url(
                self.repository_url, self.ledger.tags, snapshot.ref, sighting.path, sighting.line
            )
        ref = snapshot.ref if snapshot.kind == SnapshotKind.COMMIT else "HEAD"
        return blob_url(self.repository_url, ref, sighting.path, sighting.line)


def _derive(patch: LedgerPatch, holders: list[LedgerSnapshot], file: _FileLocation) -> Json:
    """Return a patch's values: its listed row's, under those of the sighting that is shown.

    `holders` are the snapshots that could hold its file.
    """
    values = dict(UNSAID)
    labelled: list[str] = []
    if (listing := patch.listing) and (not listing[1].retracted or len(patch.sightings) == 1):
        snapshot, sighting = listing
        values.update(
            sighting.facts,
            path=sighting.path,
            line=sighting.line,
            **family_fields(families_in(sighting.facts)),
        )
        values["repository"] = file.ledger.repository
        if not values["source_url"]:
            line_url = blob_url(file.repository_url, values["commit"] or "HEAD", sighting.path, sighting.line)
            values["source_url"] = file.url if values["release"] and not values["commit"] else line_url
        if snapshot.ref == LABELLED:  # it says what no scan can see, so a scan only adds to its families
            labelled = values["families"]
        if len(patch.sightings) == 1:
            return values | {"hidden": True, "architectures": []} if sighting.retracted else values
    snapshot, sighting = _shown_sighting(patch.scans, file)
    values |= _ONLY_AS_SCANNED | sighting.facts
    values |= family_fields(list(dict.fromkeys([*families_in(sighting.facts), *labelled])))
    return values | {
        "repository": file.ledger.repository,
        "evidence": Evidence.SCANNED.value,
        "state": _state(patch, holders).value,
        "path": file.path if snapshot.is_release else sighting.path,
        "line": sighting.line,
        "commit": snapshot.ref if snapshot.kind == SnapshotKind.COMMIT else None,
        "release": snapshot.ref if snapshot.is_release else None,
        "source_url": file.line_url(snapshot, sighting) or file.url,
    }


def _shown_sighting(
    scans: list[tuple[LedgerSnapshot, LedgerSighting]], file: _FileLocation
) -> tuple[LedgerSnapshot, LedgerSighting]:
    """Return the one sighting that gives a patch all its facts, its line and its link.

    That is the newest. Where no link reaches its line, an older one that says the same and has a link serves.
    """
    newest = scans[0][1]
    for snapshot, sighting in scans:
        if sighting.retracted != newest.retracted or not file.line_url(snapshot, sighting):
            continue
        if sighting is newest or _comparable(sighting, file.ledger) == _comparable(newest, file.ledger):
            return snapshot, sighting
    return scans[0]


def _comparable(sighting: LedgerSighting, ledger: Ledger) -> Json:
    """Return a sighting's file and facts, less what differs between a commit and a wheel of one code."""
    path = sighting.facts.get("replacement_path")
    return sighting.facts | {
        "path": ledger.file_of(sighting.path),
        "replacement_path": path and ledger.file_of(path),
        "replacement_line": None,
    }


def _state(patch: LedgerPatch, holders: list[LedgerSnapshot]) -> State:
    """Return whether a patch is current, as the newest scan that saw it, or could have, decides.

    A scanner that is older than every one that saw it may simply be blind to it.
    """
    witnesses = [snapshot for snapshot, _ in patch.scans]
    oldest = min(snapshot.scanner for snapshot in witnesses)
    able = (snapshot for snapshot in holders if snapshot.scanner >= oldest)
    deciding = min([*able, *witnesses], key=lambda snapshot: snapshot.position)
    sighting = patch.sightings.get(deciding)
    return State.CURRENT if sighting and not sighting.retracted else State.REMOVED


def could_hold(snapshot: LedgerSnapshot, package_path: str, path: str) -> bool:
    """Call `LedgerSnapshot.could_hold`, which was this function in 1.0.0."""
    return snapshot.could_hold(package_path, path)
