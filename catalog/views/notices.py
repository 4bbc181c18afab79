"""What every page says above its content while the catalog lacks this release's shipped data."""

from django.db import Error
from django.http import HttpRequest

from catalog.queries.revisions import RevisionStamp, stamp
from catalog.queries.shipped import WITHOUT_HISTORY, shipped_fingerprint
from catalog.status import Flag

_MERGING = (
    "Newer shipped data is being merged. Until that is done, pages show the catalog as it was, "
    "and saving in the admin waits."
)
_OUTDATED = "This catalog lacks the newer data that came with this release. `patchatlas load` merges it."
_EMPTY = "The catalog is empty. `patchatlas load` brings the shipped projects."
_LOADING_HISTORY = (
    "History is still being loaded. Until that is done, older releases and removed patches are missing, "
    "and audits, changes and exports wait."
)
_LACKS_HISTORY = (
    "This catalog lacks its history: older releases and removed patches are missing, "
    "and audits, changes and exports wait. `patchatlas load` adds it."
)


def notice_for(state: RevisionStamp) -> str:
    """Return the notice for one state of the catalog, or nothing if all is well."""
    if state.revision == "empty":
        return _EMPTY
    if state.shipped in ("", shipped_fingerprint()):
        return ""
    if state.shipped == WITHOUT_HISTORY:
        return _LOADING_HISTORY if Flag.MERGING.is_set() else _LACKS_HISTORY
    return _MERGING if Flag.MERGING.is_set() else _OUTDATED


def catalog_notice(request: HttpRequest) -> dict[str, object]:
    """Give templates the notice, as a function that runs only where one shows it."""

    def notice() -> str:
        try:
            return notice_for(stamp())
        except Error:
            return ""  # the page itself says what is wrong with the database

    return {"catalog_notice": notice}
