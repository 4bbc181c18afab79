"""Repositories: declared by lists and scans, corrected by curators."""

from collections.abc import Iterable
from operator import itemgetter

from catalog.domain import limits
from catalog.domain.scan import Json
from catalog.domain.search import search_text
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import REPOSITORY
from catalog.ingest.curation.overrides import curated_values, note_rewriting
from catalog.ingest.features import settle_features
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.write import Write, index_by
from catalog.models import Repository

_link_columns = itemgetter("url", "tags")


def derived_repository(name: str, declared: Json) -> Json:
    """Return what lists and scans alone say of a repository."""
    defaults: Json = {"url": _usual_url(name), "import_packages": [], "description_verified": False}
    return dict.fromkeys(("distribution", "license", "note", "description")) | defaults | declared


def declare_repository(write: Write, record: Json, *, only_adds: bool = False) -> str:
    """Add or update a repository, whatever the letter case of its name. Return the catalog's spelling."""
    return declare_repositories(write, [record], only_adds=only_adds)[record["name"].lower()]


def declare_repositories(write: Write, records: Iterable[Json], *, only_adds: bool = False) -> dict[str, str]:
    """Add or update repositories. Return the catalog's spelling of each name, by that in lower case."""
    given = {record["name"].lower(): record for record in records}
    stored = index_by("key", Repository.objects.filter(key__among=given).values())
    names = {key: stored.get(key, record)["name"] for key, record in given.items()}
    for key, row in () if only_adds else stored.items():
        if given[key].get("description") not in (None, row["declared"].get("description")):
            note_rewriting(Subject.REPOSITORY, row["name"], ["description"])
    curated = curated_values(Subject.REPOSITORY, names.values())
    wanted = {}
    for key, name in names.items():
        old, decided = stored[key]["declared"] if key in stored else {}, curated.get(name, {})
        ignored = {"name", *old, *decided} if only_adds else {"name"}
        said = {field: value for field, value in given[key].items() if field not in ignored}
        if said.get("url") == _usual_url(name):
            del said["url"]
        wanted[key] = _columns(name, old | said, decided)
    for key, outcome in write.sync(Repository, wanted, stored).items():
        write.report.note("repositories", key, outcome)
    relinked = [names[key] for key, old in stored.items() if _link_columns(old) != _link_columns(wanted[key])]
    if relinked or len(stored) < len(wanted):  # a feature may have waited for a new one
        settle_features(write)
    if relinked:
        with open_ledgers(write, relinked, afresh=True):
            pass  # every link to the source is made of these
    return names


def _usual_url(name: str) -> str:
    return f"https://github.com/{name}"[: limits.NAME_LENGTH]


def _columns(name: str, declared: Json, curated: Json) -> Json:
    values = derived_repository(name, declared) | curated
    return {field: "" if values[field] is None else values[field] for field in REPOSITORY} | {
        "name": name,
        "key": name.lower(),
        "url": values["url"] or _usual_url(name),
        "declared": declared,
        "tags": declared.get("tags", {}),
        "search_text": search_text(name, values["distribution"], *values["import_packages"]),
    }
