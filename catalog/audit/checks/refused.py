"""The package raises on its own test of a library's version."""

from catalog.audit.execution.uses import finding_for, runs
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite
from catalog.domain.conditions import Kind

_CHOICES = (Kind.OPTION, Kind.FAMILY, Kind.HARDWARE, Kind.TRY)


def check(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Return a finding if a `raise` stands under a test of an indexed library's version that holds."""
    tests = [each for each in site.own_conditions if any(leaf.kind is Kind.VERSION for leaf in each.leaves())]
    if not tests or at.holds(tests) is not True or not runs(site, at, ImportError):
        return None
    libraries = [leaf.name for leaf in tests[-1].leaves() if leaf.kind is Kind.VERSION]
    library = next(
        (name for name in libraries if at.index.position(name, at.version(name) or "") is not None), ""
    )
    if not library:
        return None
    is_certain = all(
        at.holds([each]) or all(leaf.kind in _CHOICES for leaf in each.leaves())
        for each in site.own_conditions
    )
    reason = next(term for term in (*tests[-1].terms, tests[-1]) if term.holds(at))
    message = (
        f"{package} refuses {at.label(library)}. Since {reason.text}, this line "
        f"{'raises' if is_certain else 'may raise'}"
    )
    severity = Severity.ERROR if is_certain else Severity.WARNING
    return finding_for(site, package, at, FindingKind.REFUSED, severity, message, cause=library, name=None)
