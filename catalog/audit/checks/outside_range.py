"""The package declares that it does not support the release."""

from collections.abc import Mapping
from dataclasses import replace

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package


def check(package: Package, findings: list[Finding], installed: Mapping[str, str]) -> list[Finding]:
    """One warning for each unsupported library. The package's other findings then become notes."""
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
    if not warnings:
        return findings
    return warnings + [replace(each, severity=Severity.NOTE, beneath_range=True) for each in findings]
