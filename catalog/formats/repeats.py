"""Write and read a list of records as its difference from another, since releases mostly repeat each other.

Among the records, a pair `[start, count]` stands for so many records of the other list.
"""

import json
from collections.abc import Iterator
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Json


def shortened(records: list[Json], other: list[Json]) -> list[Json | list[int]]:
    """Return the records, with a pair in place of each run that the other list has too."""
    positions = {json.dumps(record, sort_keys=True): at for at, record in enumerate(other)}
    found: list[Json | list[int]] = []
    for record in records:
        at = positions.pop(json.dumps(record, sort_keys=True), None)
        if at is None:
            found.append(record)
        elif found and isinstance(run := found[-1], list) and sum(run) == at:
            run[1] += 1
        else:
            found.append([at, 1])
    return found


def new_records(items: list[Any]) -> list[Any]:
    """Return the records that are written out, and so need checking."""
    return [item for item in items if not isinstance(item, list)]


def in_full(items: list[Any], other: list[Json]) -> list[Json]:
    """Return the list that `shortened` was given."""
    return list(_records(items, other))


def _records(items: list[Any], other: list[Json]) -> Iterator[Json]:
    left = len(other)  # without this bound, a small file could double a list again and again
    for item in items:
        match item:
            case dict():
                yield item
            case [int(start), int(count)] if 0 <= start <= len(other) - count and 0 < count <= left:
                left -= count
                yield from other[start : start + count]
            case _:
                raise InputError(f"{str(item)[:50]} names no records of the snapshot before it")
