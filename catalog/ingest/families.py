"""Families: named by scans, described by fixtures and lists, corrected by curators."""

from django.db.models import Q

from catalog.domain.scan import Json
from catalog.domain.vocabulary import SERVING_ENGINES, Location, Subject
from catalog.ingest.curation.overrides import curated_values
from catalog.ingest.ledgers import recompute_patches
from catalog.ingest.report import UNCHANGED
from catalog.ingest.write import Write, index_by
from catalog.models import Family, Override, Patch, Target
from catalog.models.patches import in_families
from catalog.resolve.known_families import KnownFamilies

_LISTS = ("spellings", "architectures")


def declare_families(
    write: Write, records: list[Json], *, only_adds: bool = False, shipped: bool = False
) -> None:
    """Store what a list says of each family.

    A list adds to the spellings and architectures. The shipped fixture replaces them, so that a later one
    can move a name to another family.
    """
    if not records:
        return
    names = {record["name"] for record in records}
    stored = index_by("name", Family.objects.filter(name__among=names).values("name", "declared"))
    curated = curated_values(Subject.FAMILY, names)
    wanted: dict[str, Json] = {}
    for record in records:
        name = record["name"]
        old = wanted.get(name, stored.get(name, {})).get("declared", {})
        if shipped:
            old = {field: value for field, value in old.items() if field not in _LISTS}
        ignored = {"name"}
        if only_adds:
            ignored |= {
                *old,
                *curated.get(name, ()),
                *(["location"] if name in write.families.packages else []),
            }
        said = {field: value for field, value in record.items() if field not in ignored}
        for field in said.keys() & _LISTS:
            said[field] = list(dict.fromkeys([*old.get(field, ()), *said[field]]))
        wanted[name] = {"name": name, "declared": old | said}
    for name, outcome in write.sync(Family, wanted, stored).items():
        if wanted[name]["declared"] or outcome != UNCHANGED:
            write.report.note("families", name, outcome)
    settle_families(write)


def derived_family(write: Write, name: str, declared: Json) -> Json:
    """Return what the index and the lists alone say of a family."""
    values: Json = {"location": None, "spellings": [], "architectures": [], "note": None} | declared
    # When transformers adopts a model from the Hub, the two are one family.
    return values | {"location": Location.TRANSFORMERS.value} if name in write.families.packages else values


def settle_families(write: Write) -> None:
    """Give every family its effective values, and move what a changed spelling or architecture moves."""
    before = write.families
    curated = curated_values(Subject.FAMILY, _overridden())
    write.ensure_families(curated)  # a curator's word is enough to make a family
    stored = index_by("name", Family.objects.order_by().values())
    effective = {
        name: {"name": name} | derived_family(write, name, row["declared"]) | curated.get(name, {})
        for name, row in stored.items()
    }
    after = write.families = KnownFamilies(write.index, effective.values())
    wanted = {name: _columns(values, after.canonical(name)) for name, values in effective.items()}
    write.sync(Family, wanted, stored)

    merged = {name for name, columns in wanted.items() if columns["spelling_of"]}
    # A family that lost a spelling may hold patches that were only its own under that spelling.
    shrunk = {family for key, family in before.spellings.items() if after.spellings.get(key) != family}
    write.stale.families |= merged
    if (before.spellings, before.architectures) != (after.spellings, after.architectures):
        write.stale.every_architecture = True
    retargeted = _place_engine_targets(write) if write.stale.every_architecture else []
    if merged or shrunk or retargeted:
        moved = Patch.objects.filter(in_families(merged | shrunk) | Q(target__among=retargeted))
        recompute_patches(write, set(moved.order_by().values_list("id", flat=True)))


def drop_unused_families(write: Write) -> None:
    """Delete the stale families that nobody described and that nothing is in any longer."""
    nameless = Family.objects.filter(name__among=write.stale.families - write.families.packages, location="")
    unused = nameless.filter(aimed_patches=None, architectures=None, targets=None).exclude(
        name__in=_overridden()
    )
    Family.objects.filter(name__among=[each.name for each in unused if not each.declared]).delete()


def _overridden() -> list[str]:
    """Return the names of the families that have an override."""
    return list(Override.objects.filter(subject=Subject.FAMILY).order_by().values_list("key", flat=True))


def _columns(values: Json, canonical: str) -> Json:
    return {
        "name": values["name"],
        "location": values["location"] or "",
        "spellings": values["spellings"],
        "named_architectures": values["architectures"],
        "note": values["note"] or "",
        "spelling_of": "" if canonical == values["name"] else canonical,
    }


def _place_engine_targets(write: Write) -> list[str]:
    """Give targets in serving engines the family that their module spells. Return those that moved."""
    stored = index_by("name", Target.objects.filter(library__in=SERVING_ENGINES).values("name", "family_id"))
    wanted = {name: {"family_id": write.families.of_path(name)} for name in stored}
    write.ensure_families(columns["family_id"] for columns in wanted.values())
    return [name for name, outcome in write.sync(Target, wanted, stored).items() if outcome != UNCHANGED]
