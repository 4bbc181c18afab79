"""Edits that bring something new into the catalog, each noted so that it can be undone."""

from collections.abc import Iterable
from functools import partial

from catalog.domain.errors import InputError
from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import State, Subject
from catalog.formats import entries, fields
from catalog.formats.document import CURATOR, Document
from catalog.ingest.architectures import declare_architectures
from catalog.ingest.baselines import DECLARING
from catalog.ingest.edits import DECLARED, Draft, local_overrides
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.loading import enter_documents
from catalog.ingest.report import ADDED
from catalog.ingest.repositories import declare_repository
from catalog.ingest.scans import enter_scan
from catalog.models import Architecture, Family, Feature, Patch, Repository


def add_patch(draft: Draft, record: Json, decisions: Json) -> str:
    """Enter a row as a list would, with the curator's own values on top. Gives the patch's id."""
    row = entries.row(record)
    repository = declare_repository(draft.write, {"name": row.repository})
    with open_ledgers(draft.write, [repository]) as [ledger]:
        known = set(ledger.entries)
        [entry] = ledger.add_rows(CURATOR, [row], partial(draft.write.resolver.facts, repository))
        if entry.id in known:
            raise InputError(f"That file already has this patch, with the id {entry.id}. Correct that one.")
    _note_new_patches(draft, [entry.id])
    draft.decide(Subject.PATCH, {entry.id: decisions})
    return entry.id


def add_repository(draft: Draft, name: str, decisions: Json) -> None:
    if known := Repository.objects.filter(key=name.lower()).first():
        raise InputError(f"{known.name} is in the catalog already.")
    declare_repository(draft.write, {"name": name})
    _note_new(draft, Subject.REPOSITORY, name, decisions)


def add_architecture(draft: Draft, name: str, decisions: Json) -> None:
    if Architecture.objects.filter(name=name).exists():
        raise InputError(f"{name} is in the catalog already.")
    declare_architectures(draft.write, [{"name": name}])
    _note_new(draft, Subject.ARCHITECTURE, name, decisions)


def add_family(draft: Draft, name: str, decisions: Json) -> None:
    """Add a family. Its overrides are all that it consists of, so undoing them takes it away."""
    family = draft.write.families.canonical(name)
    if Family.objects.filter(name=family).exists():
        spelt = "" if family == name else f", as a spelling of {family}"
        raise InputError(f"{name} is in the catalog already{spelt}.")
    draft.write.ensure_families([name])
    decide_family(draft, name, decisions)


def decide_family(draft: Draft, name: str, decisions: Json) -> None:
    """Give a family these values. Undoing that also takes away the pages that its architectures got."""
    draft.decide(Subject.FAMILY, {name: decisions})
    named = Family.objects.get(name=name).named_architectures
    known = set(Architecture.objects.filter(name__among=named).values_list("name", flat=True))
    for architecture in sorted(set(named) - known):
        draft.note((Subject.ARCHITECTURE.value, architecture, DECLARED), None, {"value": {}})


def add_feature(draft: Draft, key: str, decisions: Json) -> None:
    """Add a feature. Its overrides are all that it consists of, so undoing them takes it away."""
    if Feature.objects.filter(id=key).exists():
        raise InputError(f"A feature has the id {key} already.")
    said = fields.checked(decisions, fields.FEATURE, required=fields.NAMING_A_FEATURE)
    draft.put({(Subject.FEATURE.value, key, field): draft.signed(value) for field, value in said.items()})


def add_document(draft: Draft, document: Document) -> None:
    """Load a file. Undoing that takes back what it added and decided."""
    declared, overrides = _declared(), local_overrides()
    enter_documents(draft.write, [document])
    report = draft.write.report
    new_repositories = set()
    for (subject, name), said in _declared().items():
        before = declared.get((subject, name))
        if said != before:
            draft.note(
                (subject, name, DECLARED), None if before is None else {"value": before}, {"value": said}
            )
        if before is None and subject == Subject.REPOSITORY:
            new_repositories.add(name)
    added = Patch.objects.filter(id__among=report.keys("patches", ADDED))
    _note_new_patches(draft, added.exclude(repository__among=new_repositories).values_list("id", flat=True))
    for place, override in local_overrides().items():
        if override != overrides.get(place):
            draft.note(place, overrides.get(place), override)


def accept_scan(draft: Draft, repository: str, scan: Scan) -> None:
    """Enter a scan that was held. Undoing that keeps the patches that it removed current."""
    enter_scan(draft.write, repository, scan)
    for patch_id in sorted(draft.write.report.went):
        draft.note((Subject.PATCH.value, patch_id, "state"), {"value": State.CURRENT.value}, None)


def _note_new_patches(draft: Draft, patch_ids: Iterable[str]) -> None:
    """A patch is never deleted, so what comes before its addition is that it is hidden."""
    for patch_id in patch_ids:
        draft.note((Subject.PATCH.value, patch_id, "hidden"), {"value": True}, None)


def _note_new(draft: Draft, subject: Subject, name: str, decisions: Json) -> None:
    draft.note((subject.value, name, DECLARED), None, {"value": {}})
    draft.decide(subject, {name: decisions | {fields.ADDED: True}})


def _declared() -> dict[tuple[str, str], Json]:
    """Return what lists said of each object. A family or feature without that comes and goes by itself."""
    return {
        (str(subject), name): said
        for subject, rows in DECLARING.items()
        for name, said in rows.values_list("pk", "declared")
        if said or subject not in (Subject.FAMILY, Subject.FEATURE)
    }
