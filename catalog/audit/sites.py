"""The lines that the audit checks: patches, and imports of upstream names."""

from catalog.domain.scan import ScannedImport, ScannedPatch

Site = ScannedPatch | ScannedImport


def name_of(site: Site) -> str:
    """The upstream name under the path that the code uses."""
    return site.name if isinstance(site, ScannedImport) else site.import_path or site.target or ""


def target_of(site: Site) -> str | None:
    """What a finding there is reported on."""
    return site.name if isinstance(site, ScannedImport) else site.target
