"""The package declares that it does not support the release."""

from collections.abc import Mapping

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package


def check(package: Package, findings: list[Finding], installed: Mapping[str, str]) -> list[Finding]:
    """Return one warning for each unsupported library, and then the package's other findings."""
    outside = [library for library, version in installed.items() if not package.supports(library, version)]
    warnings = [
        Finding(
            FindingKind.OUTSIDE_RANGE,
            Severity.WARNING,
            package.name,
            package.version,
            f"{library} {installed[library]} is outside the declared range of {package}, "
            f"which is {library}{package.scan.source.requires[library]}.",
            cause=library,
            library=library,
        )
        for library in outside
    ]
    return warnings + findings
