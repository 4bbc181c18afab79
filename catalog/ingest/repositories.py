from catalog.domain.scan import Json
from catalog.domain.search import search_text
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import REPOSITORY
from catalog.ingest.overrides import curated_values
from catalog.ingest.patches import open_ledger
from catalog.ingest.write import Write, by
from catalog.models import Repository


def derived_repository(name: str, declared: Json) -> Json:
    unsaid: Json = {"url": f"https://github.com/{name}", "import_packages": []}
    return dict.fromkeys(("distribution", "license", "note")) | unsaid | declared


def declare_repository(write: Write, record: Json, *, only_adds: bool = False) -> Repository:
    """Add or update a repository, whatever the letter case of its name."""
    key = record["name"].lower()
    stored = by("key", Repository.objects.filter(key=key).values())
    name = stored[key]["name"] if stored else record["name"]
    old = stored[key]["declared"] if stored else {}
    said = {field: value for field, value in record.items() if field != "name"}
    if said.get("url") == derived_repository(name, {})["url"]:
        del said["url"]
    curated = curated_values(Subject.REPOSITORY, [name]).get(name, {})
    if only_adds:
        said = {field: value for field, value in said.items() if field not in old | curated}
    declared = old | said
    values = derived_repository(name, declared) | curated
    values["url"] = values["url"] or derived_repository(name, {})["url"]
    wanted = {field: "" if value is None else value for field, value in values.items() if field in REPOSITORY}
    wanted |= {"name": name, "key": key, "declared": declared}
    wanted["search_text"] = search_text(name, values["distribution"], *values["import_packages"])
    outcome = write.sync(Repository, {key: wanted}, stored)[key]
    write.report.note("repositories", key, outcome)
    repository = Repository.objects.get(key=key)
    if stored and stored[key]["url"] != repository.url:
        with open_ledger(write, repository):
            pass  # every link to the source starts with that URL
    return repository
