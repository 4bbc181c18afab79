"""Architectures: declared by lists, placed by the symbol index, corrected by curators."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db.models import Count

from catalog.domain.scan import Json
from catalog.domain.search import search_text, spelling_key
from catalog.domain.vocabulary import Subject
from catalog.ingest import bulk
from catalog.ingest.overrides import curated_values
from catalog.ingest.write import Write, by
from catalog.models import Architecture, Patch, Registry
from catalog.upstream.index import SymbolIndex

Listing = Architecture.listed_by.through
KNOWN_REGISTRIES = {"vllm": "vLLM", "tensorrt-llm": "TensorRT-LLM"}


def declare_registries(write: Write, records: Iterable[Json], *, only_adds: bool = False) -> None:
    stored = by("name", Registry.objects.values())
    wanted = {}
    for record in records:
        name = record["name"]
        position = [*KNOWN_REGISTRIES, name].index(name)
        known = stored.get(name, {"title": KNOWN_REGISTRIES.get(name, name), "origin": "", "url": ""})
        said = {} if only_adds and name in stored else {key: value for key, value in record.items() if value}
        wanted[name] = known | said | {"name": name, "position": position}
    write.sync(Registry, wanted, stored)


def declare_architectures(write: Write, records: list[Json], *, only_adds: bool = False) -> None:
    """Keep what a list says of each name. `settle_architectures` works out what follows."""
    if not records:
        return
    stored = by("name", Architecture.objects.values("name", "key", "declared", "family"))
    curated = curated_values(Subject.ARCHITECTURE)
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
        if listed_by := {*old.get("listed_by", ()), *said.get("listed_by", ())}:
            declared["listed_by"] = sorted(listed_by)
        wanted[name] = {"name": name, "key": spelling_key(name), "declared": declared}
    for name, outcome in write.sync(Architecture, wanted, stored).items():
        write.report.note("architectures", name, outcome)


def derived_architectures(index: SymbolIndex, declared: dict[str, Json]) -> dict[str, Json]:
    """What the index and the lists alone say of these names."""
    classes = index.model_classes()
    near_misses = {spelling_key(name): found.family for name, found in sorted(classes.items())}
    derived = {}
    for name, said in declared.items():
        family = (
            classes[name].family
            if name in classes
            else said.get("family") or near_misses.get(spelling_key(name))
        )
        derived[name] = {"family": family, "listed_by": said.get("listed_by", []), "note": said.get("note")}
    return derived


def settle_architectures(write: Write) -> None:
    """Give every model class a row, and every row its effective values and counts."""
    stored = by("name", Architecture.objects.values())
    classes = write.index.model_classes()
    declared: dict[str, Json] = {
        name: stored[name]["declared"] if name in stored else {} for name in [*classes, *stored]
    }
    curated = curated_values(Subject.ARCHITECTURE)
    derived = derived_architectures(write.index, declared)
    effective = {name: values | curated.get(name, {}) for name, values in derived.items()}
    patchers = _Patchers()
    wanted = {}
    for name, values in effective.items():
        found = classes.get(name)
        counts = patchers.of(name, values["family"])
        wanted[name] = {
            "name": name,
            "key": spelling_key(name),
            "family_id": values["family"],
            "note": values["note"] or "",
            "class_path": found.path if found else "",
            "first_release": found.first if found else "",
            "last_release": found.last if found else "",
            "search_text": search_text(name, values["family"]),
            "repositories": sorted(counts, key=str.lower),
            "project_count": len(counts),
            "patch_count": counts.total(),
            "prominence": _prominence(name, len(counts), len(values["listed_by"])),
        }
    write.ensure_families({record["family_id"] for record in wanted.values()})
    write.sync(Architecture, wanted, stored)
    _store_listings(
        write, {(name, each) for name, values in effective.items() for each in values["listed_by"]}
    )


def _prominence(name: str, projects: int, registries: int) -> int:
    """Listed names that are patched, then a family's main class, then its other heads and the rest."""
    generates = name.endswith(("ForCausalLM", "ForConditionalGeneration", "LMHeadModel"))
    if projects:
        return (
            (3000 if registries or generates else 1000)
            + min(projects, 200) * 4
            + min(registries, 2)
            + generates
        )
    return 2000 if registries else int(generates)


class _Patchers:
    """Patches in force by repository: those of a family, and those that a curator linked."""

    def __init__(self) -> None:
        in_force = Patch.objects.in_force().order_by()
        self.families: dict[str | None, Counter[str]] = defaultdict(Counter)
        self.linked: dict[str, Counter[tuple[str | None, str]]] = defaultdict(Counter)
        for family, repository, count in (
            in_force.exclude(family=None).values_list("family", "repository").annotate(count=Count("*"))
        ):
            self.families[family][repository] = count
        links = in_force.filter(architectures__isnull=False)
        for name, family, repository in links.values_list("architectures", "family", "repository"):
            self.linked[name][family, repository] += 1

    def of(self, name: str, family: str | None) -> Counter[str]:
        counts = Counter(self.families.get(family, ()))
        for (own_family, repository), count in self.linked.get(name, {}).items():
            if family is None or own_family != family:
                counts[repository] += count
        return counts


def _store_listings(write: Write, wanted: set[tuple[str, str]]) -> None:
    old = set(Listing.objects.values_list("architecture_id", "registry_id"))
    declare_registries(write, [{"name": name} for name in sorted({name for _, name in wanted - old})])
    for name, registry in old - wanted:
        Listing.objects.filter(architecture_id=name, registry_id=registry).delete()
    bulk.insert(
        Listing, [{"architecture_id": name, "registry_id": each} for name, each in sorted(wanted - old)]
    )
