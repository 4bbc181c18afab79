"""The code unpacks a result whose shape has changed, or returns a shape that upstream no longer unpacks."""

from functools import lru_cache

from catalog.audit.execution.callers import has_its_caller_replaced, is_called_by_a_model
from catalog.audit.execution.uses import finding_for, is_as_upstream_made_it, runs
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite
from catalog.audit.wording import counted
from catalog.domain.insides import Action, Use
from catalog.upstream.bindings import ONE_VALUE
from catalog.upstream.index import SymbolIndex
from catalog.upstream.routes import Reached


def is_suspect(use: Use, reached: Reached) -> bool:
    """Whether none of the shapes that the callee returns can have the use's number of values."""
    return not any(_may_fit(shape, use.values or 0, use.open_ended) for shape in reached.shapes)


def check(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the number of values fitted another release, and does not fit this one."""
    reached, count = at.follow(site.route), site.use.values or 0
    if reached.callee is None or not is_suspect(site.use, reached) or not runs(site, at, ValueError):
        return None
    if not _ever_fitted(at.index, site.route, count, site.use.open_ended):
        return None
    function = reached.callee.name
    returns = f"In {at.label(function)}, {function} returns {' or '.join(map(_in_words, reached.shapes))}"
    if site.use.action is Action.UNPACK:
        if not is_as_upstream_made_it(reached, package):
            return None
        severity, message = Severity.ERROR, f"{returns}, so unpacking it into {counted(count, 'name')} fails"
    elif site.patch and is_called_by_a_model(site.patch) and not has_its_caller_replaced(site.patch, package):
        # Upstream takes a tuple apart at once. What it does with anything else is not known.
        is_certain = all((shape or "").isdigit() for shape in reached.shapes) and function.endswith(
            ".forward"
        )
        severity = Severity.ERROR if is_certain else Severity.WARNING
        effect = "raises ValueError as it unpacks them" if is_certain else "is likely to fail"
        message = f"{returns}, and this line returns {counted(count, 'value')}, so upstream's caller {effect}"
    else:
        return None
    name = ".".join(function.split(".")[-2:])
    return finding_for(
        site, package, at, FindingKind.BAD_UNPACKING, severity, message, cause=function, name=name
    )


def _may_fit(shape: str | None, count: int, is_open: bool) -> bool:
    """Whether a shape of `Body.returns` may have `count` values, or with `is_open` at least that many."""
    if shape is None or shape == ONE_VALUE or not shape[0].isdigit():
        # Upstream's output classes are dicts, but any other class may be a named tuple.
        return shape is None or not (shape == ONE_VALUE or "Output" in shape.rpartition(".")[2])
    length = int(shape.rstrip("+"))
    return (
        length == count
        or (is_open and length > count)
        or (shape.endswith("+") and (is_open or length < count))
    )


@lru_cache(maxsize=10_000)
def _ever_fitted(index: SymbolIndex, route: str, count: int, is_open: bool) -> bool:
    """Whether the function returns a tuple of a fitting length in any release."""
    shapes = {shape for _, each in index.route_history(route) for shape in each.shapes}
    return any(shape and shape[0].isdigit() and _may_fit(shape, count, is_open) for shape in shapes)


def _in_words(shape: str | None) -> str:
    if shape and shape[0].isdigit():
        return counted(int(shape.rstrip("+")), "value") + (" or more" if shape.endswith("+") else "")
    return "a single value" if shape == ONE_VALUE else f"a {(shape or '').rpartition('.')[2]}"
