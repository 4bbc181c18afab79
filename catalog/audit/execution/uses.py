"""What the checks of a use share: whether it runs as written, and the form of their findings."""

from dataclasses import replace

from catalog.audit.execution.callers import is_called_by_a_model
from catalog.audit.execution.circumstances import (
    applies,
    can_run,
    families_changed,
    families_of,
    tested_families,
    when,
)
from catalog.audit.execution.reach import option_limit, patches_served
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite, name_of
from catalog.domain.conditions import Condition, Kind
from catalog.domain.names import library_of, without_key
from catalog.upstream.routes import Reached

# A multimodal model is made of several, and an error in any of them stops it.
_FAMILIES_OF_ONE_MODEL = 3
_LOOKING_UPSTREAM = (Kind.EXISTS, Kind.PARAMETER)


def runs(site: UseSite, at: Releases, error: type[Exception]) -> bool:
    """Whether the line runs in this release, as far as releases decide, with nothing to catch its error."""
    if not can_run(site, at) or any(each.catches(error) for each in site.conditions):
        return False
    if any(_is_undecided(each, at) for each in site.own_conditions):
        return False
    if site.patch is None:
        return not at.lacks_family(at.index.family_behind(name_of(site)))
    # Nothing calls a replacement for something that the release does not have.
    is_called = at.exists(without_key(name_of(site.patch))) is not False
    return (
        is_called
        and applies(site.patch, at)
        and not (_is_fallback(site, at) or _awaits_old_keyword(site, at))
    )


def is_as_upstream_made_it(reached: Reached, package: Package) -> bool:
    """Whether the package leaves alone the classes and functions that an answer rests on."""
    return not any(package.changes(name) or package.changes(f"{name}.__init__") for name in reached.passed)


def finding_for(
    site: UseSite,
    package: Package,
    at: Releases,
    kind: FindingKind,
    severity: Severity,
    message: str,
    *,
    cause: str,
    name: str | None,
    names: tuple[str, ...] = (),
) -> Finding:
    """Return the finding for a use. `message` is continued with when the line runs."""
    if site.patch:
        timing = f"when {site.function} runs in place of {site.patch.target}"
    else:
        timing = when(replace(site, conditions=site.routine.conditions), at)
    return finding_at(
        site,
        package,
        kind,
        severity,
        f"{message} {timing}.",
        cause=cause,
        families=_families(site, package, at.index.family_behind(cause)),
        name=name,
        names=names,
        limit=option_limit(site, _inputs(site, at)),
    )


def _families(site: UseSite, package: Package, own: str | None) -> frozenset[str]:
    """Return the families that an error at a use stops. Empty stands for all, as on import."""
    if site.patch:
        changed = families_changed(site.patch)
        return changed & tested_families(site) or changed or tested_families(site)
    tested = tested_families(site)
    if site.function is None and not package.is_loaded_on_demand(site.routine.path):
        return tested
    served = families_of(patch for patch in patches_served(site, package) if patch.target)
    named = frozenset(filter(None, served))
    narrowest = tested or frozenset(filter(None, [own]))
    if narrowest and not (narrowest <= named and len(named) <= _FAMILIES_OF_ONE_MODEL):
        return narrowest
    return frozenset() if None in served and not narrowest else named


def _inputs(site: UseSite, at: Releases) -> frozenset[str] | None:
    """Return the parameters of the function that the use's replacement stands in for."""
    if site.patch is None:
        return None
    original = name_of(site.patch) + (".forward" if site.routine.methods else "")
    symbol = at.symbol(original)
    return symbol.signature.names.union(symbol.keywords) if symbol.signature else None


def _is_undecided(condition: Condition, at: Releases) -> bool:
    """Whether the code looks at upstream for something that the index cannot tell."""
    return at.holds([condition]) is None and any(
        leaf.kind in _LOOKING_UPSTREAM
        and library_of(leaf.name) in at.index.libraries()
        and leaf.holds(at) is None
        for leaf in condition.leaves()
    )


def _awaits_old_keyword(site: UseSite, at: Releases) -> bool:
    """Whether it runs only with an argument that upstream now passes under another name."""
    given = {each.name for each in site.own_conditions if (each.op, each.value) == ("!=", "None")}
    # Of a `forward`, the caller may be the user or another replacement.
    if not given or site.patch is None or site.routine.methods or name_of(site.patch).endswith(".forward"):
        return False
    return not given.isdisjoint(at.symbol(name_of(site.patch)).keywords)


def _is_fallback(site: UseSite, at: Releases) -> bool:
    """Whether it makes up for an argument that older releases did not pass."""
    missing = {each.name for each in site.own_conditions if (each.op, each.value) == ("==", "None")}
    if not missing or site.patch is None:
        return False
    return is_called_by_a_model(site.patch) and not missing.isdisjoint(_inputs(site, at) or ())
