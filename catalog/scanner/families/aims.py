"""The families that a write is aimed at, and the target that follows once the family is known."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from catalog.domain.scan import ScannedPatch
from catalog.domain.vocabulary import Scope
from catalog.resolve.targets import ResolvedTarget
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.families.ties import Families, Tie, Ties, tested_families, union
from catalog.scanner.state.facts import SeenImport
from catalog.scanner.state.naming import class_name
from catalog.scanner.state.routes import class_in_family, routes
from catalog.scanner.state.stores import SWAPS, RecordedWrite, Store
from catalog.scanner.state.values import Const, Unknown, text_of
from catalog.upstream.families import family_of

# A registry whose keys are models: `MODEL_MAPPING[LlamaConfig]`, `CONFIG_MAPPING_NAMES[llama]`.
_KEYED_BY_MODEL = re.compile(
    r"(?:mapping|_to_module|conversion_pattern|model_type)\w*\[(.+)\]$", re.IGNORECASE
)
# The families that each function concerns, by file and name.
_FamiliesByFunction = dict[tuple[str, str | None], set[str]]


@dataclass(frozen=True, slots=True)
class Aim:
    """A target, if it is known, and the families for which a statement writes to it."""

    target: ResolvedTarget | None
    families: Families
    is_indirect: bool = False
    """The target follows from a key or a registration elsewhere, whose own conditions are not known."""


class Aims:
    """Works out the families of each write, and the target that it has in each."""

    def __init__(self, machine: Machine) -> None:
        self._knowledge, self._naming = machine.knowledge, machine.knowledge.naming
        self._ties = Ties(machine)

    def of(self, writes: list[RecordedWrite], target: ResolvedTarget | None) -> list[Aim]:
        """Return what one statement is aimed at, given the ways in which evaluation reached it.

        There are several aims where the statement writes to another class in each family.
        """
        store = writes[0].store
        if target:
            families = self._with_target(writes, target)
            return [Aim(target, families)] if families or not store.needs_family else []
        if store.family:
            return [Aim(None, (store.family,))]
        named = self._naming.of_class(_class_written(store))
        tested = _tested(writes) or self._annotated(store)
        if tested:
            families = (named,) if named in tested else tested
        elif store.class_name and named:
            families = (named,)
        else:
            tied = _tied(writes, self._ties.of_helper) or self._ties.of_file(writes[0].site.path)
            families = (named,) if named and (named in tied or not tied) else tied
        if not families:
            return [] if store.needs_family else [Aim(None, ())]
        targets = {family: self._target_in(family, store) for family in families}
        rest = tuple(family for family in families if not targets[family])
        found = [Aim(each, (family,), is_indirect=not tested) for family, each in targets.items() if each]
        return [*found, Aim(None, rest)] if rest else found

    def _annotated(self, store: Store) -> Families:
        """Return the family of the owner, or of an object that holds it, where the code gives its class."""
        holders = routes(store.owner) if type(store.owner) is Unknown else ()
        return union((family,) for each, _ in holders if (family := self._naming.of_class(each.kind)))[:1]

    def _with_target(self, writes: list[RecordedWrite], target: ResolvedTarget) -> Families:
        """Return the families of a statement whose target is known."""
        tested = _tested(writes)
        if key := _KEYED_BY_MODEL.search(target.name):
            # An entry for a model that transformers lacks adds that model, and overrides nothing.
            families = tested if key[1] == "*" else (self._naming.of_value(Const(key[1])),)
            return tuple(each for each in families if each and self._naming.is_in_transformers(each))
        own = target.family or self._naming.of_path(target.name)
        if own:
            return (own,) if own in tested else (own, *tested)
        tied = tested or _tied(writes, self._ties.of) or self._of_function_in_file(writes[0])
        # A mechanism that a project has for all of its few models is still a general one.
        most = 1 if target.library == "torch" and not tested else limits.FAMILIES_PER_SHARED_TARGET
        return tied if len(tied) <= most else ()

    def _of_function_in_file(self, write: RecordedWrite) -> Families:
        """Return the family of the file, for a write in a function.

        What a file does on import it does for every model, whatever its name.
        """
        return self._ties.of_file(write.site.path) if write.function else ()

    def _target_in(self, family: str, store: Store) -> ResolvedTarget | None:
        """Return the target in transformers' implementation of a family, where the index leaves no doubt."""
        owner, name = store.owner, text_of(store.key) or ""
        if type(owner) is not Unknown or owner.is_remote or "transformers" not in self._knowledge.libraries:
            return None
        is_swap = store.idiom in SWAPS
        if written := _class_written(store):
            path = self._naming.class_path(written, family)
            is_swap |= written == name
        elif store.idiom == "submodule":
            path = class_in_family(self._knowledge, Unknown(holder=owner, step=name), family)
        else:
            path = class_in_family(self._knowledge, owner, family)
        if path and is_swap:
            return self._knowledge.resolve(*path.rsplit(".", 1))
        return self._knowledge.resolve(path, name) if path and name.isidentifier() else None


def _tested_for(write: RecordedWrite) -> Families:
    examined = write.store.examined or None
    return tested_families(guard for guard in write.outer + write.inner if guard.value != examined)


def _tested(writes: list[RecordedWrite]) -> Families:
    """Return the families that tests on the way to the statement allow, if every way has such a test."""
    found = [*map(_tested_for, writes)]
    return union(found) if all(found) else ()


def _tied(writes: list[RecordedWrite], tie_of: Callable[[Place], Tie]) -> Families:
    """Return the families of the tests or functions on the ways to the statement, if no way is general."""
    found = [_tested_for(each) or tie_of(each.root) for each in writes]
    return () if None in found else union(found)


def _class_written(store: Store) -> str:
    """Return the bare name of the class that a store without a target changes or replaces."""
    is_in_a_module = type(store.owner) is Unknown and store.owner.shared
    return store.class_name or class_name(store.owner) or (class_name(store.key) if is_in_a_module else "")


def with_aims(patches: list[ScannedPatch], imports: Iterable[SeenImport]) -> Iterator[ScannedPatch]:
    """Give a patch that nothing ties to a model the one family that the rest of its function concerns."""
    patched: _FamiliesByFunction = defaultdict(set)
    imported: _FamiliesByFunction = defaultdict(set)
    for patch in patches:
        if patch.family and patch.function and patch.library == "transformers":
            patched[patch.path, patch.function].add(patch.family)
    for seen in imports:
        if family := family_of(seen.name):
            imported[seen.place.path, seen.function].add(family)
    for patch in patches:
        aims = set() if patch.family else _aims(patch, patched, imported)
        yield replace(patch, family=min(aims)) if len(aims) == 1 else patch


def _aims(patch: ScannedPatch, patched: _FamiliesByFunction, imported: _FamiliesByFunction) -> set[str]:
    """Return the families that the rest of a patch's function suggests for it."""
    function = patch.path, patch.function
    if patch.scope is Scope.INSTANCE and patch.target is None:
        # A long function may treat one family in passing, so its name must agree.
        return _named_in(patch.function or "", patched[function] | imported[function])
    is_through_a_model = patch.library == "torch" and (patch.import_path or "").startswith("transformers.")
    return patched[function] if is_through_a_model else set()


def _named_in(function: str, families: set[str]) -> set[str]:
    """Return the families in a function's name: `speed_up_qwen3_moe` names `qwen3_moe`, not `qwen3`."""
    named = {family for family in families if re.search(rf"(^|[._]){family}($|[._])", function)}
    return {family for family in named if not any(family != other and family in other for other in named)}
