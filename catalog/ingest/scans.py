from django.utils import timezone

from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import RELEASE_KINDS
from catalog.formats import values
from catalog.ingest.patches import open_ledger
from catalog.ingest.report import Report
from catalog.ingest.repositories import declare_repository
from catalog.ingest.transaction import writing
from catalog.ingest.write import Write


def save_scan(repository: str, scan: Scan, *, dry_run: bool = False) -> Report:
    """Merge a scan into the catalog, adding the repository if it is new."""
    with writing(dry_run=dry_run) as write:
        enter_scan(write, repository, scan)
    return write.report


def enter_scan(write: Write, name: str, scan: Scan) -> None:
    record: Json = {"name": values.repository_name(name)}
    if scan.source.kind.value in RELEASE_KINDS and scan.source.distribution:
        record |= {"distribution": scan.source.distribution, "import_packages": list(scan.source.packages)}
    repository = declare_repository(write, record, only_adds=True)
    with open_ledger(write, repository) as ledger:
        ledger.add_scan(scan, timezone.now())
