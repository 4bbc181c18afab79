"""Join a scan's routines to its patches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from catalog.audit.sites import UseSite, name_of
from catalog.domain.conditions import Condition, Kind
from catalog.domain.insides import RESULT, SELF, Action, Routine
from catalog.domain.scan import ReplacementBinding, ScannedPatch
from catalog.upstream.families import family_of

# The idiom of the patches that `method_patches` makes.
METHOD = "method"


def sites_in_replacement(routine: Routine, patch: ScannedPatch) -> Iterator[UseSite]:
    """Yield the uses in a patch's replacement. A `try` around the patch is long over when they run."""
    name = name_of(patch)
    is_class = bool(routine.methods) or patch.replacement_binding is ReplacementBinding.CLASS
    owner = (name if is_class else name.rpartition(".")[0]) + RESULT
    outer = tuple(each for each in patch.conditions if each.kind is not Kind.TRY)
    for use in routine.uses:
        if "[" in name and (use.action is Action.RETURN or use.route.startswith(SELF)):
            continue
        route = name + RESULT if use.action is Action.RETURN else _rooted(use.route, owner)
        own = tuple(_rooted_condition(each, owner) for each in use.conditions)
        yield UseSite(use, routine, patch, route, outer + own)


def sites_by_receiver(routine: Routine, patch: ScannedPatch) -> Iterator[UseSite]:
    """Yield the uses for a patch without a target, taking its object for each class that it must be."""
    for owner in routine.receivers:
        if patch.attribute and (family := family_of(owner)) in patch.families:
            aimed = replace(patch, target=f"{owner}.{patch.attribute}", family=family, families=())
            yield from sites_in_replacement(routine, aimed)


def sites_in_patching_code(routine: Routine) -> Iterator[UseSite]:
    """Yield the uses in a function that applies patches, or at a file's top level."""
    for use in routine.uses:
        yield UseSite(use, routine, None, use.route, routine.conditions + use.conditions)


def method_patches(routines: Iterable[Routine], patch: ScannedPatch) -> Iterator[ScannedPatch]:
    """Yield a patch for each method of a class that is put in another's place."""
    for method in (method for routine in routines for method in routine.methods):
        yield replace(
            patch,
            target=f"{patch.target}.{method.name}",
            import_path=f"{name_of(patch)}.{method.name}",
            replacement_name=f"{patch.replacement_name}.{method.name}",
            replacement_path=method.path,
            replacement_line=method.line,
            replacement_params=method.parameters,
            replacement_binding=ReplacementBinding.BOUND,
            idiom=METHOD,
        )


def _rooted(route: str, owner: str) -> str:
    """Return a route with `owner` in place of a leading `self`."""
    return owner + route.removeprefix(SELF) if route.partition(".")[0].rstrip("()") == SELF else route


def _rooted_condition(condition: Condition, owner: str) -> Condition:
    """Return a condition with `owner` in place of `self` in the routes that it tests."""
    if condition.terms:
        return condition._replace(terms=tuple(_rooted_condition(each, owner) for each in condition.terms))
    return (
        condition._replace(name=_rooted(condition.name, owner))
        if condition.kind is Kind.EXISTS
        else condition
    )
