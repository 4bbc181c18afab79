"""What the evidence alone says of a patch and of its file, before any curator speaks."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, urlencode

from catalog.domain.families import families_in, family_fields
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Evidence, SnapshotKind, State
from catalog.formats.document import LABELLED
from catalog.formats.patch_fields import FIELDS
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import Entry, Reading

UNSAID: Json = {field.name: field.kind.default for field in FIELDS if field.loaded}
# What a listed row said of these gives way to a scan, even to one that says nothing.
_ONLY_AS_SCANNED = {
    name: UNSAID[name]
    for name in (
        *("replacement", "replacement_cut", "feature", "purpose", "hardware", "trigger", "switches"),
        *("entry_points", "options", "area"),
    )
}
_quote = lru_cache(maxsize=64)(quote)  # a file's patches come one after another


@dataclass(frozen=True, slots=True)
class DerivedFile:
    path: str
    source_url: str
    patches: dict[str, Json]


def derive_file(ledger: Ledger, package_path: str, repository_url: str) -> DerivedFile:
    entries = ledger.files[package_path]
    pairs = (pair for entry in entries for pair in entry.sightings.items())
    reading, seen = min(pairs, key=lambda pair: (pair[0].is_release, pair[0].position, pair[1].path))
    # Only a commit or a list knows where the repository keeps the file.
    if reading.is_release or seen.facts.get("release"):
        url = _search_url(ledger.repository, repository_url, seen.path)
    else:
        url = _blob_url(repository_url, "HEAD", seen.path)
    holders = [each for each in ledger.readings.values() if could_hold(each, package_path, seen.path)]
    patches = {entry.id: _derive(entry, holders, seen.path, url, repository_url) for entry in entries}
    for values in patches.values():
        values["repository"] = ledger.repository
    return DerivedFile(seen.path, url, patches)


def _derive(entry: Entry, holders: list[Reading], file_path: str, file_url: str, repository_url: str) -> Json:
    values = dict(UNSAID)
    labelled: list[str] = []
    if listing := entry.listing:
        reading, seen = listing
        values.update(seen.facts, path=seen.path, line=seen.line, **family_fields(families_in(seen.facts)))
        if not values["source_url"]:
            line_url = _blob_url(repository_url, values["commit"] or "HEAD", seen.path, seen.line)
            values["source_url"] = file_url if values["release"] and not values["commit"] else line_url
        if reading.ref == LABELLED:  # it says what no scan can see, so a scan only adds to its families
            labelled = values["families"]
        if len(entry.sightings) == 1:
            return values
    scans = entry.scans
    values |= _ONLY_AS_SCANNED | scans[0][1].facts
    values |= family_fields(list(dict.fromkeys([*families_in(scans[0][1].facts), *labelled])))
    values |= {"evidence": Evidence.SCANNED.value, "state": _state(entry, holders).value}
    reading, seen = next((pair for pair in scans if not pair[0].is_release), scans[0])
    values |= {"path": seen.path, "line": seen.line, "commit": None, "release": None}
    if reading.is_release:
        return values | {"path": file_path, "release": reading.ref, "source_url": file_url}
    commit = reading.ref if reading.kind == SnapshotKind.COMMIT else None
    return values | {
        "commit": commit,
        "source_url": _blob_url(repository_url, commit or "HEAD", seen.path, seen.line),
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
    if reading.kind in (SnapshotKind.LIST, SnapshotKind.FILE):
        return False
    for skipped in reading.skipped:
        if skipped in (path, package_path) or skipped.endswith("/" + package_path):
            return False
        if path.startswith(skipped.rstrip("/") + "/"):  # a whole folder
            return False
    top = package_path.partition("/")[0].removesuffix(".py")
    return not reading.is_release or top in reading.packages


def _blob_url(repository_url: str, ref: str, path: str, line: int | None = None) -> str:
    return f"{repository_url.rstrip('/')}/blob/{_quote(ref)}/{_quote(path)}" + (f"#L{line}" if line else "")


def _search_url(repository: str, repository_url: str, path: str) -> str:
    if not repository_url.startswith("https://github.com/"):
        return repository_url
    return "https://github.com/search?" + urlencode({"q": f"repo:{repository} path:{path}", "type": "code"})
