"""Draw the sample that samples/scanner.csv labels, from the commits in the shipped scans.

python -m tests.benchmarks.scan_sample
"""

import csv
import hashlib
import json
import lzma
import sys

from catalog import locations

SIZE, SEED = 100, 4
MOST_NAMED = 3


def scanned_at_commits():
    """Yield the sightings at commits, except for the retracted ones, which only an older scanner saw."""
    for path in sorted((locations.FIXTURES / "scans").glob("*.json.xz")):
        document = json.loads(lzma.decompress(path.read_bytes()))
        snapshots = [(each["kind"], each["ref"]) for each in document["snapshots"]]
        for sighting in document["sightings"]:
            # One record stands for a run of snapshots, which may begin with a wheel.
            first = snapshots.index((sighting["kind"], sighting["ref"]))
            for kind, ref in snapshots[first : first + 1 + sighting.get("repeats", 0)]:
                if kind == "commit" and not sighting.get("retracted"):
                    yield sighting | {"kind": kind, "ref": ref}


def lot(sighting):
    """A record's own lot, so that a change to other records leaves it in or out of the sample."""
    name = sighting["facts"]["target"] or sighting["facts"]["written"]
    return hashlib.sha256(repr((SEED, *place(sighting), name)).encode()).digest()


def place(sighting):
    return sighting["repository"], sighting["path"], sighting["line"]


def row(sighting):
    (repository, path, line), facts = place(sighting), sighting["facts"]
    names = facts["families"]
    families = f"{len(names)} families" if len(names) > MOST_NAMED else " ".join(names)
    target = (facts["target"], "") if facts["target"] else ("", facts["written"])
    return repository, sighting["ref"], path, line, facts["role"], facts["scope"], *target, families


def main():
    found = list(scanned_at_commits())
    print(f"{SIZE} of {len(found):,} records")
    drawn = sorted(sorted(found, key=lot)[:SIZE], key=place)
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(row, drawn))


if __name__ == "__main__":
    main()
