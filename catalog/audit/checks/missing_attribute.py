"""The patching code or a replacement reads an attribute that the object lacks in this release."""

from functools import lru_cache

from catalog.audit.execution.shims import is_put_back
from catalog.audit.execution.uses import finding_for, is_as_upstream_made_it, runs
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite
from catalog.domain.insides import OF_TENSORS, RESULT, Use
from catalog.domain.names import library_of
from catalog.upstream.index import SymbolIndex
from catalog.upstream.routes import Reached
from catalog.upstream.symbols import Doubt

_IN_CONFIG = " unless the model's config.json has that key,"


def is_suspect(use: Use, reached: Reached) -> bool:
    """Whether the attribute is absent in this release, or is not sure to be there."""
    return reached.attribute.exists is False or reached.attribute.doubt is not None


def check(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the line runs, the attribute is missing, and the package does not supply it."""
    reached = at.follow(site.route)
    if not is_suspect(site.use, reached) or not runs(site, at, AttributeError):
        return None
    if RESULT not in site.route:
        return _of_module_or_class(site, package, at)
    owner, _, name = reached.name.rpartition(".")
    if not is_as_upstream_made_it(reached, package) or _is_supplied(site, owner, name, package):
        return None
    if _is_for_its_own_subclass(site, owner, package, at):
        return None
    severity = _severity(site.route, reached, at)
    if severity is None or (severity is Severity.NOTE and at.index.is_ever_assigned(name, library_of(owner))):
        return None
    if severity is Severity.NOTE:
        message = (
            f"No indexed release gives {owner} the attribute {name}. "
            "Unless other code sets it, this line raises AttributeError"
        )
    else:
        unless = _IN_CONFIG if severity is Severity.WARNING else ""
        subject = f"the tuple that {owner.removesuffix(RESULT)} returns" if RESULT in owner else owner
        lack = f"In {at.label(owner)}, {subject} has no attribute {name}"
        message = f"{lack}, so{unless} this line raises AttributeError"
    kind, cause = FindingKind.MISSING_ATTRIBUTE, reached.name.partition(RESULT)[0]
    return finding_for(site, package, at, kind, severity, message, cause=cause, name=name)


def _of_module_or_class(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Return the finding for a name that is read on a module or a class, and not on an instance.

    A name that no release has gives none: it belongs to a fork, a preview, or the package itself.
    """
    missing, name = site.route, site.route.rpartition(".")[2]
    if not at.index.ever_existed(missing) or is_put_back(missing, package, at):
        return None
    if any(patch.path == site.path for patch in package.writes_to(missing)):
        return None  # the patch on that name has its own finding
    kind = FindingKind.MISSING_ATTRIBUTE
    message = f"{at.label(missing)} has no {missing}, so this line raises AttributeError"
    return finding_for(site, package, at, kind, Severity.ERROR, message, cause=missing, name=name)


def _is_supplied(site: UseSite, owner: str, name: str, package: Package) -> bool:
    """Whether the package puts a member of this name on some class, or builds the patched object itself."""
    is_rebuilt = package.changes(f"{owner}.__init__") or (package.changes(owner) and not site.routine.methods)
    return is_rebuilt or name in package.written_attributes


def _is_for_its_own_subclass(site: UseSite, owner: str, package: Package, at: Releases) -> bool:
    """Whether only subclasses of the annotated class ever had the attribute, and the package has its own."""
    if site.use.own_name or site.use.route.rpartition(".")[0] != owner + RESULT:
        return False
    return owner in _subclassed(package) and not any(
        each.attribute.exists for _, each in at.index.route_history(site.route)
    )


@per_package
def _subclassed(package: Package) -> frozenset[str]:
    """Return the upstream classes from which the package is seen to derive its own."""
    uses = (use for routine in package.scan.routines for use in routine.uses)
    return frozenset(use.route.partition(RESULT)[0] for use in uses if use.own_name and RESULT in use.route)


def _severity(route: str, here: Reached, at: Releases) -> Severity | None:
    """Return how grave the lack of an instance's attribute is, or None if it is no fault."""
    holders, name = _holders(at.index, route), here.name.rpartition(".")[2]
    if here.attribute.doubt is Doubt.SET_LATER:
        # A base class's method that can also set it did so before, and is no substitute for the constructor.
        setter = here.attribute.holder or ""
        is_unrelated = all(holder.rpartition(".")[0] != setter.rpartition(".")[0] for holder in holders)
        return Severity.ERROR if holders and is_unrelated else None
    if here.attribute.doubt is Doubt.CONFIG:
        return _severity_for_config(here, at)
    if route.endswith(f"{RESULT}.{name}") and (name in OF_TENSORS or RESULT in here.name):
        # The code takes a result for a tensor or an output class, which it no longer is.
        history = at.index.route_history(route.rpartition(".")[0])
        return Severity.ERROR if len({each.shapes for _, each in history}) > 1 else None
    return Severity.ERROR if holders else Severity.NOTE


@lru_cache(maxsize=20_000)
def _holders(index: SymbolIndex, route: str) -> frozenset[str]:
    """Return the classes that give the route its last attribute, in any release."""
    return frozenset(
        each.attribute.holder or each.name.rpartition(".")[0]
        for _, each in index.route_history(route)
        if each.attribute.exists or each.in_subclass
    )


def _severity_for_config(here: Reached, at: Releases) -> Severity | None:
    """Return a warning for a key that this config class once declared, or else None.

    Annotations often name the wrong config, so only a change to that very class counts.
    """
    owner, _, name = here.name.rpartition(".")
    if not any(each.attribute.exists for _, each in at.index.route_history(f"{owner}{RESULT}.{name}")):
        return None
    # Where the key moved to the text config, only a whole multimodal model is sure to hold the outer one.
    has_moved = at.exists(f"{owner.removesuffix('Config')}TextConfig{RESULT}.{name}")
    is_outer = any(each.endswith("ForConditionalGeneration.config") for each in here.passed)
    return None if has_moved and not is_outer else Severity.WARNING
