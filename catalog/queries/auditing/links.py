"""Links from findings to the source of the scan that they were found in."""

from catalog.audit.findings import Finding
from catalog.audit.package import Package
from catalog.domain.links import place_url
from catalog.models import Repository


def source_url(repository: Repository, package: Package, finding: Finding) -> str | None:
    """Return the nearest link to a finding's line in one of the catalog's scans, if there is any."""
    ref = package.version or package.scan.source.ref
    if not (repository.url and ref and finding.path):
        return None
    return place_url(repository.url, repository.tags, ref, finding.path, finding.line)
