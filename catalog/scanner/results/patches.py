"""From the writes that evaluation saw, often several times, to one patch each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from catalog.domain.scan import ReplacementBinding, ScannedPatch
from catalog.domain.vocabulary import Role, Scope
from catalog.resolve.components import component_of
from catalog.resolve.targets import ResolvedTarget
from catalog.scanner import limits
from catalog.scanner.code.areas import area_of
from catalog.scanner.code.outline import Place
from catalog.scanner.code.project import Project
from catalog.scanner.code.spelling import is_class_name, is_dotted, is_name_like, spell, spell_value
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.evaluation.names import key_name
from catalog.scanner.families.aims import Aim, Aims, with_aims
from catalog.scanner.families.ties import tested_families
from catalog.scanner.results.replacements import Replacement, describe
from catalog.scanner.results.roles import role_of
from catalog.scanner.state.guards import concerns_release, either, is_impossible, tidy
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.stores import RecordedWrite, Store
from catalog.scanner.state.values import Ref, Unknown, When, is_given, options, text_of
from catalog.scanner.triggers.callers import Callers, as_outer
from catalog.scanner.triggers.ways_in import WayIn, WaysIn


@dataclass(slots=True)
class ResolvedWrite:
    write: RecordedWrite
    target: ResolvedTarget | None
    role: Role

    @property
    def subject(self) -> str:
        """What it writes to, for telling which restore belongs to which patch."""
        store = self.write.store
        return self.target.name if self.target else f"?{store.class_name}{text_of(store.key) or ''}"


def collect_patches(machine: Machine, callers: Callers, own_words: Collection[str]) -> list[ScannedPatch]:
    groups = _grouped(_sightings(machine, own_words))
    aims, ways_in = Aims(machine), WaysIn(machine)
    by_file: dict[tuple[str, str], list[ResolvedWrite]] = defaultdict(list)
    for group in groups:
        for sighting in group:
            by_file[sighting.write.site.path, sighting.subject].append(sighting)
    found = [
        _with_undoing(_with_use(patch, machine.project), group[0], by_file[patch.path, group[0].subject])
        for group in groups
        if not _is_mechanism(group[0], by_file[group[0].write.site.path, group[0].subject])
        for patch in _patches(group, callers, aims, ways_in)
    ]
    areas = {path: area_of(machine.project, path) for path in {patch.path for patch in found}}
    found = [replace(patch, area=areas[patch.path]) if areas[patch.path] else patch for patch in found]
    aimed = with_aims(found, machine.facts.imports)
    return sorted(aimed, key=lambda each: (each.path, each.line, each.target or "", each.written, each.role))


def _sightings(machine: Machine, own_words: Collection[str]) -> list[ResolvedWrite]:
    knowledge, found = machine.knowledge, []
    for write in machine.facts.writes:
        target = _target(knowledge, write.store)
        if target is None or target.library in knowledge.libraries or write.store.idiom == "kernel":
            found.append(ResolvedWrite(write, target, role_of(write, knowledge, own_words)))
    # A helper's own line is no patch once its callers have shown what it writes to.
    told = {each.write.statement for each in found if _precision(each) > 1 and _speaks_for_all(each)}
    precise = told | machine.facts.settled
    named = {each.write.statement for each in found if _precision(each) > 0}
    exact = {each.write.statement for each in found if _precision(each) > 2}
    real = {(each.write.site.path, each.subject) for each in found if not each.write.store.guessed}
    applied = {each.write.site for each in found if not each.write.store.guessed and each.target}
    kept = []
    for each in found:
        write, store = each.write, each.write.store
        if store.guessed and ((write.site.path, each.subject) in real or write.site in applied):
            continue
        if _is_open(each) and write.statement in (named, precise, exact, ())[_precision(each)]:
            # Other callers showed what it writes to, but one that is for a model may give it that model.
            is_for_a_model = write.statement not in told or tested_families(write.outer)
            if not (
                store.on_instance and is_for_a_model and (_precision(each) or store.idiom == "submodule")
            ):
                continue
            store.needs_family = True
        kept.append(each)
    _settle_removals(kept)
    return kept


def _speaks_for_all(sighting: ResolvedWrite) -> bool:
    """One caller may have tested the class of its object, while the others give objects of any class."""
    store = sighting.write.store
    return not store.examined or store.site is not None


def _settle_removals(sightings: list[ResolvedWrite]) -> None:
    """Deleting an attribute or taking its wrapper off is a restore only if the file put that there."""
    patched = {
        (each.write.site.path, each.subject)
        for each in sightings
        if each.role is Role.PATCH and each.write.store.value
    }
    kept = {(each.write.site.path, each.subject) for each in sightings if each.role is Role.BOOKKEEPING}
    for each in sightings:
        store = each.write.store
        is_undoing = (each.write.site.path, each.subject) in patched or each.write.cleaning_up
        if store.value is None and each.target and (each.write.site.path, each.subject) in kept:
            each.role = Role.BOOKKEEPING
        elif store.value is None and each.role is Role.PATCH:
            each.role = Role.RESTORE if is_undoing or each.target is None else Role.PATCH
        elif (
            each.role is Role.RESTORE and not is_undoing and spell(store.value_node).endswith(".__wrapped__")
        ):
            each.role = Role.PATCH


def _precision(sighting: ResolvedWrite) -> int:
    """0: nothing is known; 1: the attribute; 2: a registry but not its key; 3: the target."""
    store = sighting.write.store
    if sighting.target is None:
        return 3 if store.class_name or store.site else int(text_of(store.key) is not None)
    return 2 if sighting.target.name.endswith("[*]") else 3


def _is_open(sighting: ResolvedWrite) -> bool:
    """It is vague only because the function was read without a caller, or along a path that knew less."""
    store = sighting.write.store
    return is_given(store.key) or (
        isinstance(store.owner, Unknown) and not (store.owner.shared and sighting.write.distance)
    )


def _target(knowledge: Knowledge, store: Store) -> ResolvedTarget | None:
    if not isinstance(store.owner, Ref) or ("[" in store.owner.dotted and not store.is_item):
        return None
    name = f"[{key_name(store.key)}]" if store.is_item else text_of(store.key) or ""
    if not (store.is_item or name.isidentifier()) or len(store.owner.dotted + name) > limits.NAME_LENGTH:
        return None
    return knowledge.resolve(store.owner.dotted, name)


def _grouped(sightings: list[ResolvedWrite]) -> list[list[ResolvedWrite]]:
    groups: dict[tuple[Place, Place, str], list[ResolvedWrite]] = defaultdict(list)
    for each in sightings:
        groups[each.write.site, each.write.statement, each.subject].append(each)
    merged: dict[tuple[Place, str, Role, str], list[ResolvedWrite]] = defaultdict(list)
    for (site, statement, subject), group in groups.items():
        # A value that a caller supplied says more than a parameter does.
        informed = [each for each in group if not is_given(each.write.store.value)] or group
        role = Role.PATCH if any(each.role is Role.PATCH for each in informed) else informed[0].role
        for each in group:
            each.role = role
        merged[site, subject, role, group[0].write.store.written if site == statement else ""] += group
    return [sorted(group, key=lambda each: each.write.distance) for group in merged.values()]


def _is_mechanism(sighting: ResolvedWrite, neighbours: list[ResolvedWrite]) -> bool:
    """A helper's backups and restores belong to the patch that it applies."""
    write = sighting.write
    if sighting.role is Role.PATCH or write.site == write.statement:
        return False
    return sighting.role is Role.BOOKKEEPING or any(
        each.role is Role.PATCH and each.write.site == write.site for each in neighbours
    )


def _patches(
    group: list[ResolvedWrite], callers: Callers, aims: Aims, ways_in: WaysIn
) -> Iterator[ScannedPatch]:
    first = group[0]
    nearest = [each.write for each in group if each.write.distance == first.write.distance][:100]
    aimed = aims.of(nearest, first.target)
    if not aimed:
        return
    inner = tidy(either(tidy(write.inner) for write in nearest))
    outer = tidy(either(tidy((*callers.conditions(write.root), *write.outer)) for write in nearest))
    for when, replacement in _replacements(group):
        conditions = tidy(inner + when)
        for aim in aimed:
            patch = _patch(first, aim, replacement, as_outer(outer, conditions) + conditions)
            yield _with_way_in(patch, ways_in.of(nearest)) if first.role is Role.PATCH else patch


def _replacements(group: list[ResolvedWrite]) -> list[tuple[When, Replacement]]:
    """Usually one. Several where the release decides between definitions."""
    found: dict[Replacement, list[When]] = defaultdict(list)
    for each in group[:100]:
        write = each.write
        for when, value in options(write.store.value) if write.store.value is not None else ():
            if not is_impossible(write.inner + when):
                found[describe(value)].append(tidy(write.outer + write.inner + when))
    defined = {replacement: either(ways) for replacement, ways in found.items() if replacement.place}
    if len(defined) < 2:
        return [((), next(iter(defined or found), Replacement()))]
    deciding = {replacement: tuple(filter(concerns_release, when)) for replacement, when in defined.items()}
    if len(set(deciding.values())) == len(deciding) <= 4:
        return [(when, replacement) for replacement, when in deciding.items()]
    chosen = next(iter(defined))
    agree = all(other.parameters == chosen.parameters for other in defined)
    return [((), chosen if agree else replace(chosen, parameters=None, binding=None))]


def _patch(sighting: ResolvedWrite, aim: Aim, replacement: Replacement, conditions: When) -> ScannedPatch:
    write, target = sighting.write, aim.target
    store, written = write.store, _written(write, sighting.target is not None)
    attribute = text_of(store.key)
    spelled = spell_value(store.value_node)
    defined = replacement.place and _short_name(replacement.name or "")
    # Upstream never constructs a class that is swapped in on one object, so its parameters may differ.
    is_swap = store.on_instance and (store.guessed or replacement.binding is ReplacementBinding.CLASS)
    return ScannedPatch(
        write.site.path,
        write.site.line,
        written,
        target=target.name if target else None,
        library=target.library if target else None,
        families=aim.families,
        component=component_of(target.name if target else written),
        role=sighting.role,
        scope=Scope.INSTANCE if store.on_instance else Scope.PROCESS,
        replacement=(defined if write.distance else None) or spelled or defined or replacement.name,
        replacement_name=replacement.name if replacement.place else None,
        import_path=target.import_path if target else None,
        function=write.function,
        replacement_path=replacement.place and replacement.place.path,
        replacement_line=replacement.place and replacement.place.line,
        replacement_params=None if is_swap or aim.is_indirect else replacement.parameters,
        conditions=conditions,
        idiom=_idiom(write),
        attribute=attribute if target is None and is_name_like(attribute or "") else None,
        replacement_binding=replacement.binding,
        temporary=store.temporary,
        undone=store.temporary,
        reads_original=store.reads_original and sighting.role is Role.PATCH,
    )


def _short_name(defined: str) -> str:
    """Without the function that it stands in, but with its class: a bare `forward` would say nothing."""
    *holders, name = defined.removesuffix("(...)").split(".")
    return f"{holders[-1]}.{name}" if holders and is_class_name(holders[-1]) and name != "lambda" else name


def _written(write: RecordedWrite, is_resolved: bool) -> str:
    store = write.store
    if store.written:
        return store.written
    owner = spell(store.owner_node).removesuffix("" if store.is_item else ".__dict__")
    is_passed = write.site != write.statement
    if isinstance(store.owner, Ref) and (store.owner_node is None or is_passed or write.distance):
        owner = store.owner.spelled or store.owner.dotted
    elif (
        isinstance(store.owner, Unknown) and is_passed and not write.is_tabled and is_dotted(store.owner.name)
    ):
        owner = store.owner.name
    name = key_name(store.key)
    if store.idiom == "module":
        return f'sys.modules["{owner}.{name}"]'.replace('".', '"')
    if store.is_item:
        return f"{owner}[{name}]" if name == "*" else f'{owner}["{name}"]'
    if is_resolved or (name.isidentifier() and text_of(store.key)):
        return f"{owner}.{name}"[: limits.NAME_LENGTH]
    arguments = getattr(store.node, "args", [])
    return f"setattr({owner}, {spell(arguments[1]) if len(arguments) > 1 else 'name'})"


def _idiom(write: RecordedWrite) -> str:
    idiom = write.store.idiom
    if idiom not in ("assignment", "setattr") or (write.site == write.statement and not write.distance):
        return idiom
    return "table" if write.is_tabled else "helper"


def _with_way_in(patch: ScannedPatch, way: WayIn) -> ScannedPatch:
    return replace(
        patch, hardware=way.hardware, trigger=way.trigger, entry_points=way.entry_points, options=way.options
    )


def _with_use(patch: ScannedPatch, project: Project) -> ScannedPatch:
    if patch.role is not Role.PATCH or not patch.target or patch.target.endswith(".forward"):
        return patch
    call = f"self.{patch.target.rpartition('.')[2]}("
    files = filter(None, (patch.path, patch.replacement_path))
    return replace(patch, used_here=True) if any(call in project.texts[path] for path in files) else patch


def _with_undoing(
    patch: ScannedPatch, sighting: ResolvedWrite, neighbours: list[ResolvedWrite]
) -> ScannedPatch:
    restores = [each.write for each in neighbours if each.role is Role.RESTORE]
    if patch.role is not Role.PATCH or not restores:
        return patch
    write = sighting.write
    temporary = any(_ends(each, write) for each in restores)
    return replace(patch, undone=True, temporary=patch.temporary or temporary)


def _ends(restore: RecordedWrite, patch: RecordedWrite) -> bool:
    """Whether the call that applies the patch goes on to this restore."""
    if (patch.function or "").endswith("__enter__"):
        return restore.cleaning_up
    if restore.function != patch.function or restore.site.line < patch.site.line:
        return False
    is_certain = all(guard in patch.inner for guard in tidy(restore.inner))
    return restore.cleaning_up or (is_certain and restore.site != patch.site)
