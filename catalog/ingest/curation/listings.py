"""The rows that curators add to the catalog, and take back."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from catalog.domain.scan import Json
from catalog.domain.vocabulary import SnapshotKind
from catalog.formats.document import LISTED_AT
from catalog.ingest.ledger.records import LedgerSighting
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.write import Write
from catalog.models import Patch, Sighting


def listings(*, repositories: Iterable[str] = (), patch_ids: Iterable[str] = ()) -> dict[str, Json]:
    """Return the row that lists each of these patches, and each patch of these repositories.

    Rows that were taken back are left out.
    """
    rows = Sighting.objects.filter(snapshot__kind=SnapshotKind.LIST, retracted=False).order_by()
    columns = ("patch", "snapshot__repository", "snapshot__ref", "path", "line", "facts")
    names = ("repository", "origin", "path", "line", "facts")
    keys = {name.lower() for name in repositories}
    return {
        patch_id: dict(zip(names, row, strict=True))
        for some in (
            rows.filter(snapshot__repository__key__among=keys),
            rows.filter(patch__among=set(patch_ids)),
        )
        for patch_id, *row in some.values_list(*columns)
    }


def put_listings(write: Write, wanted: Mapping[str, Json | None], at: datetime | None = None) -> None:
    """Give patches these rows, in the form of `listings`. None takes a row back.

    `at` dates the change, which then beats older ones in other catalogs. Without it, dates stay as they are.
    """
    owners = dict(Patch.objects.filter(id__among=wanted).values_list("id", "repository"))
    owners |= {patch_id: row["repository"] for patch_id, row in wanted.items() if row}
    dated = {LISTED_AT: at.isoformat()} if at else {}
    with open_ledgers(write, set(owners.values())) as ledgers:
        by_name = {ledger.repository: ledger for ledger in ledgers}
        for patch_id, repository in owners.items():
            ledger, row = by_name[repository], wanted[patch_id]
            if row:
                ledger.put_row(
                    patch_id, row["origin"], LedgerSighting(row["path"], row["line"], row["facts"] | dated)
                )
            elif listing := ledger.patches[patch_id].listing:
                snapshot, sighting = listing
                ledger.put_row(
                    patch_id,
                    snapshot.ref,
                    LedgerSighting(sighting.path, sighting.line, sighting.facts | dated, True),
                )
