"""Edits that bring something new into the catalog, each noted so that it can be undone."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from functools import partial

from catalog.domain.errors import InputError
from catalog.domain.grouping import grouped
from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import SnapshotKind, Subject
from catalog.formats import entries, fields
from catalog.formats.document import CURATOR, LABELLED, Document
from catalog.formats.fields import DECLARED, SCANS
from catalog.ingest.architectures import declare_architectures
from catalog.ingest.curation.baselines import DECLARING
from catalog.ingest.curation.edits import Draft, local_overrides
from catalog.ingest.curation.listings import listings
from catalog.ingest.curation.scan_undoing import keys_in, scan_state, scan_times
from catalog.ingest.ledger.records import key_of
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.loading import enter_documents
from catalog.ingest.repositories import declare_repository
from catalog.ingest.scans import enter_scan
from catalog.models import Architecture, Family, Feature, Repository
from catalog.resolve.targets import resolve_target
from catalog.upstream.index import SymbolIndex


def add_patch(draft: Draft, record: Json, decisions: Json) -> str:
    """Enter a row as a list would, with the curator's own values on top. Return the patch's id."""
    row = replace(entries.row(record), listed_at=draft.made_at)
    repository = declare_repository(draft.write, {"name": row.repository})
    with open_ledgers(draft.write, [repository]) as [ledger]:
        known = {patch.id for patch in ledger.patches.values() if not patch.is_withdrawn}
        [patch] = ledger.add_rows(CURATOR, [row], partial(draft.write.resolver.facts, repository))
        if patch.id in known:
            raise InputError(f"That file already has this patch, with the id {patch.id}. Correct that one.")
    draft.note_rows({}, listings(patch_ids=[patch.id]))
    draft.decide(Subject.PATCH, {patch.id: decisions})
    return patch.id


def add_repository(draft: Draft, name: str, decisions: Json) -> None:
    """Add a project with these curated values, or refuse one that is known."""
    if known := Repository.objects.filter(key=name.lower()).first():
        raise InputError(f"{known.name} is in the catalog already.")
    declare_repository(draft.write, {"name": name})
    _note_new(draft, Subject.REPOSITORY, name, decisions)


def add_architecture(draft: Draft, name: str, decisions: Json) -> None:
    """Add an architecture with these curated values, or refuse one that is known."""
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
    # What a curation file or a backup adds is another catalog's doing. What a list adds is this curator's.
    is_transfer = document.origin == CURATOR or bool(document.snapshots)
    if not is_transfer and document.origin != LABELLED:
        document = replace(document, rows=[replace(row, listed_at=draft.made_at) for row in document.rows])
    named = {row.repository for row in document.rows} | {each.repository for each in document.snapshots}
    if document.withdrawals:
        named.update(Repository.objects.values_list("name", flat=True))
    declared, overrides = _declared(), local_overrides()
    rows, scans = listings(repositories=named), _scans_to_be_replaced(document)

    enter_documents(draft.write, [document])

    now_declared, now_decided = _declared(), local_overrides()
    for subject, name in sorted(declared.keys() | now_declared.keys()):
        before, after = (
            {"value": said[subject, name]} if (subject, name) in said else None
            for said in (declared, now_declared)
        )
        if before != after:
            draft.note((subject, name, DECLARED), before, after, loaded=is_transfer)
    draft.note_rows(rows, listings(repositories=named), loaded=is_transfer)
    for repository, state in scans.items():
        _note_scans(draft, repository, state, loaded=True)
    for place in sorted(overrides.keys() | now_decided.keys()):
        if overrides.get(place) != now_decided.get(place):
            draft.note(place, overrides.get(place), now_decided.get(place), loaded=True)
    if not is_transfer:
        listed = {each["name"] for each in document.architectures} - draft.write.index.model_classes().keys()
        draft.put(
            {
                (subject, name, fields.ADDED): draft.signed(True)
                for subject, name in sorted(now_declared.keys() - declared.keys())
                if subject == Subject.REPOSITORY or (subject == Subject.ARCHITECTURE and name in listed)
            }
        )


def apply_corrections(draft: Draft) -> None:
    """Save as corrections the values that a loaded list gave for known patches."""
    report = draft.write.report
    decisions: dict[str, Json] = defaultdict(dict)
    for each in report.passed_over:
        if each.field in fields.CURATED_PATCH:
            is_target = each.field == "target" and each.value
            value = canonical_target(draft.write.index, each.value) if is_target else each.value
            decisions[each.patch][each.field] = value
    draft.decide(Subject.PATCH, decisions)
    report.passed_over = [each for each in report.passed_over if each.field not in fields.CURATED_PATCH]


def canonical_target(index: SymbolIndex, typed: str) -> str:
    """Return the name under which the catalog keeps a target that was typed under any import path."""
    path, bracket, key = typed.partition("[")
    owner, _, attribute = path.rpartition(".")
    return resolve_target(index, owner, attribute + bracket + key).name if owner else typed


def accept_scan(draft: Draft, repository: str, scan: Scan, scanned_at: datetime | None = None) -> None:
    """Enter a scan that was held. Undoing that takes the scan out again."""
    before = scan_state(repository, [key_of(scan)])
    enter_scan(draft.write, repository, scan, scanned_at or draft.made_at)
    _note_scans(draft, repository, before)


def _scans_to_be_replaced(document: Document) -> dict[str, Json]:
    """Return the present state of the scans that a file brings, for each project that is here already."""
    brought = grouped(
        (each for each in document.snapshots if each.kind != SnapshotKind.LIST),
        lambda each: each.repository.lower(),
    )
    states = {}
    for repository in Repository.objects.filter(key__among=brought):
        stored = set(repository.snapshots.values_list("kind", "ref", "scanned_at"))
        others = [
            each for each in brought[repository.key] if (each.kind, each.ref, each.scanned_at) not in stored
        ]
        if others:
            states[repository.name] = scan_state(repository.name, {(each.kind, each.ref) for each in others})
    return states


def _note_scans(draft: Draft, repository: str, before: Json, *, loaded: bool = False) -> None:
    """Note a step if a repository's scans differ from their state `before`."""
    after = scan_times(repository, keys_in(before))
    if after["scans"] != before["scans"]:
        place = Subject.REPOSITORY.value, repository, SCANS
        draft.note(place, {"value": before}, {"value": after}, loaded=loaded)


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
