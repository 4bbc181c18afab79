"""Checks that features' switches stand on the lines that they cite."""

from collections.abc import Iterator

from catalog.domain.scan import Json
from catalog.management.tagging import source_lines
from catalog.sources.source import Source


def cited_paths(feature: Json) -> set[str]:
    """Return the files in which a feature and its switches cite a line."""
    places = (each.get("source") for each in [feature, *feature.get("switches", ())])
    return {place.rpartition(":")[0] for place in places if place}


def citation_faults(features: list[Json], source: Source) -> Iterator[str]:
    """Yield a sentence for each cited line that this source lacks, or that lacks its switch's name."""
    files = source_lines(source, {path for feature in features for path in cited_paths(feature)})

    def line_at(place: str) -> str | None:
        path, _, number = place.rpartition(":")
        lines = files.get(path, [])
        return lines[int(number) - 1].decode(errors="replace") if int(number) <= len(lines) else None

    for feature in features:
        if "source" in feature and line_at(feature["source"]) is None:
            yield f"{feature['id']}: {feature['read_in']} has no line {feature['source']}."
        for switch in feature.get("switches", ()):
            if "source" not in switch:
                yield f"{feature['id']}: the switch {switch['name']} cites no line."
            elif not _holds(line_at(switch["source"]) or "", switch["name"]):
                yield f"{feature['id']}: {switch['name']} is not on {switch['source']}."


def _holds(line: str, switch: str) -> bool:
    """Whether a line has the switch's last dotted part. `--use-x` is declared as `use_x`."""
    word = switch.rpartition(".")[2].lstrip("-").rstrip("*")
    return word.replace("-", "_").lower() in line.replace("-", "_").lower()
