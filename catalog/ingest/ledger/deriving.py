"""What the evidence alone says of a patch and of its file, before any curator speaks."""

from dataclasses import dataclass

from catalog.domain.families import families_in, family_fields
from catalog.domain.links import blob_url, released_file_url, tagged_url
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Evidence, SnapshotKind, State
from catalog.formats.document import LABELLED
from catalog.formats.patch_fields import FIELDS
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import Entry, Reading, Seen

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
    path: str
    source_url: str
    patches: dict[str, Json]


def derive_file(ledger: Ledger, package_path: str, repository_url: str) -> DerivedFile:
    entries = ledger.files[package_path]
    pairs = [pair for entry in entries for pair in entry.sightings.items()]
    # A patch that moved here was also seen in other files.
    spellings = {path for path in {seen.path for _, seen in pairs} if ledger.file_of(path) == package_path}
    pairs = [pair for pair in pairs if pair[1].path in spellings] or pairs
    reading, seen = min(pairs, key=lambda pair: (pair[0].is_release, pair[0].position, pair[1].path))
    # Only a commit, a list or a tag knows where the repository keeps the file.
    if reading.is_release or seen.facts.get("release"):
        url = released_file_url(repository_url, ledger.tags, reading.ref, seen.path)
    else:
        url = blob_url(repository_url, "HEAD", seen.path)
    holders = [each for each in ledger.readings.values() if each.could_hold(package_path, seen.path)]
    place = _Place(ledger, repository_url, seen.path, url)
    return DerivedFile(seen.path, url, {entry.id: _derive(entry, holders, place) for entry in entries})


@dataclass(frozen=True, slots=True)
class _Place:
    """A file in its repository."""

    ledger: Ledger
    repository_url: str
    path: str
    url: str

    def line_url(self, reading: Reading, seen: Seen) -> str | None:
        """Return the link to a scanned line. A release has one only through its tag."""
        if reading.is_release:
            return tagged_url(self.repository_url, self.ledger.tags, reading.ref, seen.path, seen.line)
        ref = reading.ref if reading.kind == SnapshotKind.COMMIT else "HEAD"
        return blob_url(self.repository_url, ref, seen.path, seen.line)


def _derive(entry: Entry, holders: list[Reading], file: _Place) -> Json:
    values = dict(UNSAID)
    labelled: list[str] = []
    if (listing := entry.listing) and (not listing[1].retracted or len(entry.sightings) == 1):
        reading, seen = listing
        values.update(seen.facts, path=seen.path, line=seen.line, **family_fields(families_in(seen.facts)))
        values["repository"] = file.ledger.repository
        if not values["source_url"]:
            line_url = blob_url(file.repository_url, values["commit"] or "HEAD", seen.path, seen.line)
            values["source_url"] = file.url if values["release"] and not values["commit"] else line_url
        if reading.ref == LABELLED:  # it says what no scan can see, so a scan only adds to its families
            labelled = values["families"]
        if len(entry.sightings) == 1:
            return values | {"hidden": True, "architectures": []} if seen.retracted else values
    reading, seen = _shown_sighting(entry.scans, file)
    values |= _ONLY_AS_SCANNED | seen.facts
    values |= family_fields(list(dict.fromkeys([*families_in(seen.facts), *labelled])))
    return values | {
        "repository": file.ledger.repository,
        "evidence": Evidence.SCANNED.value,
        "state": _state(entry, holders).value,
        "path": file.path if reading.is_release else seen.path,
        "line": seen.line,
        "commit": reading.ref if reading.kind == SnapshotKind.COMMIT else None,
        "release": reading.ref if reading.is_release else None,
        "source_url": file.line_url(reading, seen) or file.url,
    }


def _shown_sighting(scans: list[tuple[Reading, Seen]], file: _Place) -> tuple[Reading, Seen]:
    """Return the one sighting that gives a patch all its facts, its line and its link.

    That is the newest. Where no link reaches its line, an older one that says the same and has a link serves.
    """
    newest = scans[0][1]
    for reading, seen in scans:
        if seen.retracted != newest.retracted or not file.line_url(reading, seen):
            continue
        if seen is newest or _comparable(seen, file.ledger) == _comparable(newest, file.ledger):
            return reading, seen
    return scans[0]


def _comparable(seen: Seen, ledger: Ledger) -> Json:
    """Return a sighting's file and facts, less what differs between a commit and a wheel of one code."""
    path = seen.facts.get("replacement_path")
    return seen.facts | {
        "path": ledger.file_of(seen.path),
        "replacement_path": path and ledger.file_of(path),
        "replacement_line": None,
    }


def _state(entry: Entry, holders: list[Reading]) -> State:
    """The newest scan that saw the patch, or could have, decides.

    A scanner that is older than every one that saw it may simply be blind to it.
    """
    witnesses = [reading for reading, _ in entry.scans]
    oldest = min(reading.scanner for reading in witnesses)
    able = (reading for reading in holders if reading.scanner >= oldest)
    deciding = min([*able, *witnesses], key=lambda reading: reading.position)
    seen = entry.sightings.get(deciding)
    return State.CURRENT if seen and not seen.retracted else State.REMOVED


def could_hold(reading: Reading, package_path: str, path: str) -> bool:
    """The same as `Reading.could_hold`, under the name that it had in 1.0.0."""
    return reading.could_hold(package_path, path)
