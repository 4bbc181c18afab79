"""Finds where a loaded list disagrees with patches that the catalog has. A list itself only adds."""

from collections.abc import Mapping

from catalog.domain.scan import Json
from catalog.formats.document import Row
from catalog.formats.fields import CURATED_PATCH
from catalog.ingest.curation.baselines import same
from catalog.ingest.ledger.records import LedgerPatch
from catalog.ingest.ledgers import derived_values
from catalog.ingest.report import ListDifference
from catalog.models import Patch
from catalog.queries.exports.objects import patch_objects

# The other fields only record where and when a patch was seen.
_COMPARED = (*CURATED_PATCH, "statement", "purpose", "hardware", "trigger", "switches")


def restated(row: Row, patch: LedgerPatch) -> Json:
    """Return what a row says of its patch, unless the patch's own row says just that."""
    listed = patch.listing[1].facts | {"line": patch.listing[1].line} if patch.listing else {}
    emptied = {field: None for field in row.emptied if field in _COMPARED}
    if row.is_bare or ((emptied | row.given).items() <= (emptied | listed).items()):
        return {}
    return emptied | {field: value for field, value in row.given.items() if field in _COMPARED}


def differences(said: Mapping[str, Json]) -> list[ListDifference]:
    """Return the given values that the patches do not have."""
    if not said:
        return []
    found = [
        ListDifference(patch["id"], field, patch[field], value)
        for patch in patch_objects(Patch.objects.filter(id__among=said), "hidden")
        for field, value in said[patch["id"]].items()
        if not same(value, patch[field]) and (value is not None or _may_be_empty(field))
    ]
    # A row that says what its file always said has not edited what a scan or a feature has added since.
    derived = derived_values({each.patch for each in found if each.field not in CURATED_PATCH})
    return [
        each
        for each in found
        if each.field in CURATED_PATCH or not same(each.value, derived[each.patch][each.field])
    ]


def _may_be_empty(field: str) -> bool:
    return field not in ("written", "role", "scope", "component", "state")
