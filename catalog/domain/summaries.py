"""What a snapshot keeps of its scan, besides the patches and the imports."""

from catalog.domain.scan import Json

FIRST_SCANNER = 1


def summary_of(scan: Json) -> Json:
    """Return the summary of a scan's JSON. The first edition of the scanner goes without saying."""
    summary = {part: scan[part] for part in ("source", "skipped", "unread")}
    return summary if scan["scanner"] == FIRST_SCANNER else summary | {"scanner": scan["scanner"]}


def scanner_of(summary: Json) -> int:
    """Return the edition of the scanner that made a snapshot."""
    return int(summary.get("scanner", FIRST_SCANNER))
