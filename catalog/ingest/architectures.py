"""Architectures: declared by lists, placed by the symbol index, corrected by curators."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db.models import Count, Q

from catalog.domain.scan import Json
from catalog.domain.search import search_text, spelling_key
from catalog.domain.vocabulary import KNOWN_REGISTRIES, Subject
from catalog.ingest import bulk
from catalog.ingest.curation.overrides import curated_values
from catalog.ingest.write import Write, index_by
from catalog.models import Architecture, Patch, Registry
from catalog.resolve.known_families import KnownFamilies
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import ModelClass

Listing = Architecture.listed_by.through


def declare_registries(write: Write, records: Iterable[Json], *, only_adds: bool = False) -> None:
    """Add or update registries. With `only_adds`, a known one stays as it is."""
    stored = index_by("name", Registry.objects.values())
    wanted = {}
    for record in records:
        name = record["name"]
        position = [*KNOWN_REGISTRIES, name].index(name)
        known = stored.get(name, {"title": KNOWN_REGISTRIES.get(name, name), "origin": "", "url": ""})
        said = {} if only_adds and name in stored else {key: value for key, value in record.items() if value}
        wanted[name] = known | said | {"name": name, "position": position}
    write.sync(Registry, wanted, stored)


def declare_architectures(write: Write, records: list[Json], *, only_adds: bool = False) -> None:
    """Store what a list says of each architecture. `settle_architectures` works out what follows."""
    if not records:
        return
    names = {record["name"] for record in records}
    rows = Architecture.objects.filter(name__among=names)
    stored = index_by("name", rows.values("name", "key", "declared", "family"))
    curated = curated_values(Subject.ARCHITECTURE, names)
    wanted: dict[str, Json] = {}
    for record in records:
        name = record["name"]
        old = wanted.get(name, stored.get(name, {})).get("declared", {})
        said = {field: value for field, value in record.items() if field != "name"}
        if only_adds and name in stored:
            settled = {
                *old.keys() - {"listed_by"},
                *curated.get(name, ()),
                stored[name]["family"] and "family",
            }
            said = {field: value for field, value in said.items() if field not in settled}
        declared = old | said
        if "module" in old:  # a registry may pair a class with several, and the first is its plain one
            declared["module"] = old["module"]
        if listed_by := {*old.get("listed_by", ()), *said.get("listed_by", ())}:
            declared["listed_by"] = sorted(listed_by)
        wanted[name] = {"name": name, "key": spelling_key(name), "declared": declared}
    for name, outcome in write.sync(Architecture, wanted, stored).items():
        write.report.note("architectures", name, outcome)
    write.stale.architectures |= names


def derived_architectures(
    index: SymbolIndex, declared: dict[str, Json], families: KnownFamilies | None = None
) -> dict[str, Json]:
    """Return what the index, the families and the lists alone say of these architectures."""
    classes, families = index.model_classes(), families or KnownFamilies(index, ())
    near_misses = {spelling_key(name): found.family for name, found in sorted(classes.items())}
    derived = {}
    for name, said in declared.items():
        stated = (
            classes[name].family if name in classes else families.architectures.get(name, said.get("family"))
        )
        # A stated reason for having no family beats a likeness of names.
        likely = None if said.get("no_family") else near_misses.get(spelling_key(name), said.get("module"))
        family = stated or likely
        derived[name] = {
            "family": family and families.canonical(family),
            "listed_by": said.get("listed_by", []),
            "note": said.get("note"),
            "no_family": said.get("no_family"),
        }
    return derived


def settle_architectures(write: Write) -> None:
    """Give a row to each model class and each name that a family has, and bring stale rows up to date."""
    stale, classes = write.stale, write.index.model_classes()
    rows = Architecture.objects.order_by()
    if not stale.every_architecture:
        rows = rows.filter(Q(name__among=stale.architectures) | Q(family__among=stale.families))
    stored = index_by("name", rows.values())
    named = classes.keys() | write.families.architectures.keys()
    undeclared = named if stale.every_architecture else stale.architectures & named
    declared: dict[str, Json] = {name: {} for name in undeclared}
    declared |= {name: row["declared"] for name, row in stored.items()}
    if not declared:
        return
    curated = curated_values(Subject.ARCHITECTURE, declared)
    derived = derived_architectures(write.index, declared, write.families)
    effective = {name: values | curated.get(name, {}) for name, values in derived.items()}
    for values in effective.values():
        values["family"] = values["family"] and write.families.canonical(values["family"])
    families = {values["family"] for values in effective.values()} - {None}
    stale.families |= {row["family_id"] for row in stored.values()} - families - {None}
    patch_counts = _PatchCounts(families)
    wanted = {
        name: _columns(name, values, classes.get(name), patch_counts.of(name, values["family"]))
        for name, values in effective.items()
    }
    write.ensure_families(families)
    write.sync(Architecture, wanted, stored)
    _store_listings(write, {name: values["listed_by"] for name, values in effective.items()})


def _columns(name: str, values: Json, model_class: ModelClass | None, counts: Counter[str]) -> Json:
    return {
        "name": name,
        "key": spelling_key(name),
        "family_id": values["family"],
        "note": values["note"] or "",
        "no_family": values["no_family"] or "",
        "class_path": model_class.path if model_class else "",
        "first_release": model_class.first if model_class else "",
        "last_release": model_class.last if model_class else "",
        "search_text": search_text(name, values["family"]),
        "repositories": sorted(counts, key=str.lower),
        "project_count": len(counts),
        "patch_count": counts.total(),
        "prominence": _prominence(name, len(counts), len(values["listed_by"])),
    }


def _prominence(name: str, projects: int, registries: int) -> int:
    """Return an architecture's rank in the default order, higher first.

    Patched names that are listed or generate text lead, then other listed names, then other patched ones.
    """
    generates = name.endswith(("ForCausalLM", "ForConditionalGeneration", "LMHeadModel"))
    if projects:
        return (
            (3000 if registries or generates else 1000)
            + min(projects, 200) * 4
            + min(registries, 2)
            + generates
        )
    return 2000 if registries else int(generates)


class _PatchCounts:
    """Patches in force by repository: those of a family, and those that a curator linked."""

    def __init__(self, families: Iterable[str]) -> None:
        in_force = Patch.objects.in_force().order_by()
        self.families: dict[str | None, Counter[str]] = defaultdict(Counter)
        self.linked: dict[str, Counter[tuple[tuple[str, ...], str]]] = defaultdict(Counter)
        of_families = in_force.filter(family_links__among=families).values_list("family_links", "repository")
        for family, repository, count in of_families.annotate(count=Count("*")):
            self.families[family][repository] = count
        links = in_force.filter(architectures__isnull=False)
        for name, own_families, repository in links.values_list("architectures", "families", "repository"):
            self.linked[name][tuple(own_families), repository] += 1

    def of(self, name: str, family: str | None) -> Counter[str]:
        """Return each repository's number of patches on an architecture, counting each patch once."""
        counts = Counter(self.families.get(family, ()))
        for (own_families, repository), count in self.linked.get(name, {}).items():
            if family not in own_families:
                counts[repository] += count
        return counts


def _store_listings(write: Write, listed_by: dict[str, list[str]]) -> None:
    """Make the links between these architectures and their registries match `listed_by`."""
    wanted = {(name, registry) for name, registries in listed_by.items() for registry in registries}
    old = set(Listing.objects.filter(architecture__among=listed_by).values_list("architecture", "registry"))
    declare_registries(write, [{"name": name} for name in sorted({name for _, name in wanted - old})])
    for name, registry in old - wanted:
        Listing.objects.filter(architecture_id=name, registry_id=registry).delete()
    bulk.insert(
        Listing, [{"architecture_id": name, "registry_id": each} for name, each in sorted(wanted - old)]
    )
