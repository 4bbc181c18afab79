"""The code calls an upstream function or class with arguments that it does not take in this release."""

from functools import lru_cache
from typing import NamedTuple

from catalog.audit.execution.uses import finding_for, is_as_upstream_made_it, runs
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite
from catalog.audit.wording import counted, listed
from catalog.domain.insides import Use
from catalog.domain.signature import ParameterKind
from catalog.upstream.index import SymbolIndex
from catalog.upstream.routes import Callee, Reached

# The decorators that pass a call on, each with the keywords that it takes for itself.
_DECORATORS = {
    "deprecate_kwarg": (),
    "dynamic_rope_update": (),
    "use_experts_implementation": (),
    "use_kernel_func_from_hub": (),
    "use_kernel_forward_from_hub": (),
    "use_kernelized_func": (),
    "can_return_tuple": ("return_dict",),
    "capture_outputs": ("return_dict",),
    "check_model_inputs": ("return_dict",),
    "merge_with_config_defaults": (),
    "use_kernel_func_from_hub_with_fallback": (),
}


class Misfit(NamedTuple):
    """The ways in which a call's arguments do not fit its callee. False if they fit."""

    refused: tuple[str, ...] = ()
    """Keywords that it does not take."""
    doubled: tuple[str, ...] = ()
    """Parameters that get both a position and a keyword."""
    unfilled: tuple[str, ...] = ()
    """Required parameters that get nothing."""
    room: int | None = None
    """How many positions it has, where it is given more."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.refused + self.doubled + self.unfilled

    def __bool__(self) -> bool:
        return bool(self.names) or self.room is not None


def is_suspect(use: Use, reached: Reached) -> bool:
    """Whether the arguments do not fit the callee in this release."""
    return bool(misfit_of(use, reached.callee))


def check(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the call raises TypeError in this release, and fits another better."""
    reached = at.follow(site.route)
    callee, misfit = reached.callee, misfit_of(site.use, reached.callee)
    if not (callee and misfit) or not runs(site, at, TypeError):
        return None
    if not is_as_upstream_made_it(reached, package) or _is_replaced(site, callee, package):
        return None
    # What is wrong in every release may be meant for a fork, or be taken by a wrapper out of sight.
    if not _fits_better_elsewhere(at.index, site.route, site.use._replace(conditions=()), misfit):
        return None
    heir = f", which {site.use.own_name} inherits," if site.use.own_name else ""
    message = (
        f"In {at.label(callee.name)}, {callee.name}{heir} {_in_words(misfit)}, so this call raises TypeError"
    )
    return finding_for(
        site,
        package,
        at,
        FindingKind.BAD_CALL,
        Severity.ERROR,
        message,
        cause=callee.name,
        name=next(iter(misfit.names), None),
        names=misfit.names,
    )


def misfit_of(call: Use, callee: Callee | None) -> Misfit | None:
    """Return what is wrong with a call. None where that cannot be known."""
    signature = callee.signature if callee else None
    if callee is None or signature is None or not _DECORATORS.keys() >= set(callee.symbol.decorators):
        return None
    kinds = {each.kind for each in signature.parameters}
    positions = [each.name for each in signature.parameters if each.kind <= ParameterKind.POSITIONAL]
    renamed = set(call.keywords).intersection(callee.symbol.keywords)
    taken = signature.names.union(renamed, *(_DECORATORS[name] for name in callee.symbol.decorators))
    refused = (
        ()
        if ParameterKind.VAR_KEYWORD in kinds
        else tuple(keyword for keyword in call.keywords if keyword not in taken)
    )
    if call.values is None:
        return Misfit(refused)
    filled = positions[: call.values]
    required = [each.name for each in signature.parameters if not (each.has_default or each.is_variadic)]
    unfilled = tuple(name for name in required if name not in filled and name not in call.keywords)
    is_too_many = call.values > len(positions) and ParameterKind.VAR_POSITIONAL not in kinds
    return Misfit(
        refused,
        tuple(name for name in filled if name in call.keywords),
        () if call.open_ended or renamed else unfilled,
        len(positions) if is_too_many else None,
    )


def _is_replaced(site: UseSite, callee: Callee, package: Package) -> bool:
    """Whether the call may reach the package's own replacement, and not upstream's function."""
    owner = callee.name.rpartition(".")[0]
    if site.use.own_name:
        return package.changes(callee.name)
    is_original = site.patch and site.patch.target == callee.symbol.canonical and site.use.is_saved
    names = (callee.name, callee.symbol.canonical or "", site.route, owner)
    return not is_original and any(map(package.replaces_with_own_parameters, names))


@lru_cache(maxsize=10_000)
def _fits_better_elsewhere(index: SymbolIndex, route: str, call: Use, here: Misfit) -> bool:
    """Whether some release takes the call, or at least one of the arguments that are at fault here."""
    elsewhere = (misfit_of(call, each.callee) for _, each in index.route_history(route))
    return any(
        each is not None and (not each or not set(here.names) <= set(each.names)) for each in elsewhere
    )


def _in_words(misfit: Misfit) -> str:
    parts = [
        misfit.refused and f"does not take {listed(misfit.refused)}",
        misfit.doubled and f"gets {listed(misfit.doubled)} twice",
        misfit.unfilled and f"requires {listed(misfit.unfilled)}",
        misfit.room is not None and f"takes only {counted(misfit.room, 'positional argument')}",
    ]
    return " and ".join(part for part in parts if isinstance(part, str) and part)
