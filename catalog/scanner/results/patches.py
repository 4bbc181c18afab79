"""From the writes that evaluation saw, often several times, to one patch each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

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


class _Precision(IntEnum):
    """How much is known of what a write changes."""

    NOTHING = 0
    ATTRIBUTE = 1
    REGISTRY = 2  # but not its key
    TARGET = 3


@dataclass(slots=True)
class ResolvedWrite:
    """A recorded write with its target and its role."""

    write: RecordedWrite
    target: ResolvedTarget | None
    role: Role

    @property
    def subject(self) -> str:
        """What it writes to, for telling which restore belongs to which patch."""
        store = self.write.store
        return self.target.name if self.target else f"?{store.class_name}{text_of(store.key) or ''}"

    @property
    def subject_in_file(self) -> tuple[str, str]:
        return self.write.site.path, self.subject


def collect_patches(machine: Machine, callers: Callers, own_words: Collection[str]) -> list[ScannedPatch]:
    """Return the scan's patches, restores and bookkeeping, in the order of their lines."""
    groups = _grouped(_resolved_writes(machine, own_words))
    aims, ways_in = Aims(machine), WaysIn(machine)
    by_file: dict[tuple[str, str], list[ResolvedWrite]] = defaultdict(list)
    for group in groups:
        for resolved in group:
            by_file[resolved.subject_in_file].append(resolved)
    found = [
        _with_undoing(_with_use(patch, machine.project), group[0], by_file[patch.path, group[0].subject])
        for group in groups
        if not _is_mechanism(group[0], by_file[group[0].subject_in_file])
        for patch in _patches(group, callers, aims, ways_in)
    ]
    areas = {path: area_of(machine.project, path) for path in {patch.path for patch in found}}
    found = [replace(patch, area=areas[patch.path]) if areas[patch.path] else patch for patch in found]
    aimed = with_aims(found, machine.facts.imports)
    return sorted(aimed, key=lambda each: (each.path, each.line, each.target or "", each.written, each.role))


def _resolved_writes(machine: Machine, own_words: Collection[str]) -> list[ResolvedWrite]:
    """Return the writes with their targets and roles, less those that a more precise one makes needless."""
    knowledge, found = machine.knowledge, []
    for write in machine.facts.writes:
        target = _target(knowledge, write.store)
        if target is None or target.library in knowledge.libraries or write.store.idiom == "kernel":
            found.append(ResolvedWrite(write, target, role_of(write, knowledge, own_words)))
    # A helper's own line is no patch once its callers have shown what it writes to.
    named = {each.write.statement for each in found if _precision(each) >= _Precision.ATTRIBUTE}
    targeted = [each for each in found if _precision(each) >= _Precision.REGISTRY]
    told = {each.write.statement for each in targeted if _speaks_for_all(each)}
    # For each precision, the statements of which some write knows more.
    better_known = {
        _Precision.NOTHING: named,
        _Precision.ATTRIBUTE: told | machine.facts.settled,
        _Precision.REGISTRY: {
            each.write.statement for each in targeted if _precision(each) is _Precision.TARGET
        },
        _Precision.TARGET: set(),
    }
    real = {each.subject_in_file for each in found if not each.write.store.guessed}
    applied = {each.write.site for each in found if not each.write.store.guessed and each.target}
    kept = []
    for each in found:
        write, store = each.write, each.write.store
        if store.guessed and (each.subject_in_file in real or write.site in applied):
            continue  # the write that the pair describes was seen itself
        if _is_open(each) and write.statement in better_known[_precision(each)]:
            # Other callers showed what it writes to, but one that is for a model may give it that model.
            is_for_a_model = write.statement not in told or tested_families(write.outer)
            is_specific = _precision(each) > _Precision.NOTHING or store.idiom == "submodule"
            if not (store.on_instance and is_for_a_model and is_specific):
                continue
            store.needs_family = True
        kept.append(each)
    _settle_removals(kept)
    return kept


def _speaks_for_all(resolved: ResolvedWrite) -> bool:
    """Whether a write shows what its statement writes to for every caller.

    One caller may have tested the class of its object, while the others give objects of any class.
    """
    store = resolved.write.store
    return not store.examined or store.site is not None


def _settle_removals(writes: list[ResolvedWrite]) -> None:
    """Correct the roles of deletions and unwrappings, which restore only what the same file put there."""
    patched = {each.subject_in_file for each in writes if each.role is Role.PATCH and each.write.store.value}
    kept = {each.subject_in_file for each in writes if each.role is Role.BOOKKEEPING}
    for each in writes:
        store = each.write.store
        is_undoing = each.subject_in_file in patched or each.write.cleaning_up
        if store.value is None and each.target and each.subject_in_file in kept:
            each.role = Role.BOOKKEEPING
        elif store.value is None and each.role is Role.PATCH:
            each.role = Role.RESTORE if is_undoing or each.target is None else Role.PATCH
        elif (
            each.role is Role.RESTORE and not is_undoing and spell(store.value_node).endswith(".__wrapped__")
        ):
            each.role = Role.PATCH


def _precision(resolved: ResolvedWrite) -> _Precision:
    """Return how much is known of what a write changes."""
    store = resolved.write.store
    if resolved.target is not None:
        return _Precision.REGISTRY if resolved.target.name.endswith("[*]") else _Precision.TARGET
    if store.class_name or store.site:
        return _Precision.TARGET
    return _Precision.NOTHING if text_of(store.key) is None else _Precision.ATTRIBUTE


def _is_open(resolved: ResolvedWrite) -> bool:
    """Whether a write is vague only for want of a caller, or of a path that knew more."""
    store = resolved.write.store
    return is_given(store.key) or (
        isinstance(store.owner, Unknown) and not (store.owner.shared and resolved.write.distance)
    )


def _target(knowledge: Knowledge, store: Store) -> ResolvedTarget | None:
    if not isinstance(store.owner, Ref) or ("[" in store.owner.dotted and not store.is_item):
        return None
    name = f"[{key_name(store.key)}]" if store.is_item else text_of(store.key) or ""
    if not (store.is_item or name.isidentifier()) or len(store.owner.dotted + name) > limits.NAME_LENGTH:
        return None
    return knowledge.resolve(store.owner.dotted, name)


def _grouped(writes: list[ResolvedWrite]) -> list[list[ResolvedWrite]]:
    """Return the writes that make one record each, the nearest first, and give each group one role."""
    groups: dict[tuple[Place, Place, str], list[ResolvedWrite]] = defaultdict(list)
    for each in writes:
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


def _is_mechanism(resolved: ResolvedWrite, neighbours: list[ResolvedWrite]) -> bool:
    """Whether a write is a helper's backup or restore, which belongs to the patch that it applies."""
    write = resolved.write
    if resolved.role is Role.PATCH or write.site == write.statement:
        return False
    return resolved.role is Role.BOOKKEEPING or any(
        each.role is Role.PATCH and each.write.site == write.site for each in neighbours
    )


def _patches(
    group: list[ResolvedWrite], callers: Callers, aims: Aims, ways_in: WaysIn
) -> Iterator[ScannedPatch]:
    """Yield a group's records: one for each replacement and each aim."""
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
    """Return a group's replacement, or several with their conditions where the release decides."""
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


def _patch(resolved: ResolvedWrite, aim: Aim, replacement: Replacement, conditions: When) -> ScannedPatch:
    write, target = resolved.write, aim.target
    store, written = write.store, _written(write, resolved.target is not None)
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
        role=resolved.role,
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
        reads_original=store.reads_original and resolved.role is Role.PATCH,
    )


def _short_name(defined: str) -> str:
    """Return a definition's name without the function that it stands in.

    Its class stays, since a bare `forward` would say nothing.
    """
    *holders, name = defined.removesuffix("(...)").split(".")
    return f"{holders[-1]}.{name}" if holders and is_class_name(holders[-1]) and name != "lambda" else name


def _written(write: RecordedWrite, is_resolved: bool) -> str:
    """Return the target as the code spells it."""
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
    """Return a write's idiom. A plain one whose name came from elsewhere is `table` or `helper`."""
    idiom = write.store.idiom
    if idiom not in ("assignment", "setattr") or (write.site == write.statement and not write.distance):
        return idiom
    return "table" if write.is_tabled else "helper"


def _with_way_in(patch: ScannedPatch, way: WayIn) -> ScannedPatch:
    return replace(
        patch, hardware=way.hardware, trigger=way.trigger, entry_points=way.entry_points, options=way.options
    )


def _with_use(patch: ScannedPatch, project: Project) -> ScannedPatch:
    """Return the patch, marked `used_here` if the project calls that method on `self`."""
    if patch.role is not Role.PATCH or not patch.target or patch.target.endswith(".forward"):
        return patch
    call = f"self.{patch.target.rpartition('.')[2]}("
    files = filter(None, (patch.path, patch.replacement_path))
    return replace(patch, used_here=True) if any(call in project.texts[path] for path in files) else patch


def _with_undoing(
    patch: ScannedPatch, resolved: ResolvedWrite, neighbours: list[ResolvedWrite]
) -> ScannedPatch:
    """Return the patch, marked `undone` if its file restores the target, and `temporary` if its call does."""
    restores = [each.write for each in neighbours if each.role is Role.RESTORE]
    if patch.role is not Role.PATCH or not restores:
        return patch
    write = resolved.write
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
