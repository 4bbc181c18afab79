"""Draw the sample that docs/scanner-sample.md labels, from the commits in the shipped scans.

python -m tests.benchmarks.scan_sample
"""

import hashlib
import json
import lzma

from catalog import locations

SIZE, SEED = 100, 4
MOST_NAMED = 3


def scanned_at_commits():
    """Leaves out retracted records: an older scanner saw them, and the present one does not."""
    for path in sorted((locations.FIXTURES / "scans").glob("*.json.xz")):
        sightings = json.loads(lzma.decompress(path.read_bytes()))["sightings"]
        yield from (each for each in sightings if each["kind"] == "commit" and not each.get("retracted"))


def lot(sighting):
    """A record's own lot, so that a change to other records leaves it in or out of the sample."""
    name = sighting["facts"]["target"] or sighting["facts"]["written"]
    return hashlib.sha256(repr((SEED, *place(sighting), name)).encode()).digest()


def place(sighting):
    return sighting["repository"], sighting["path"], sighting["line"]


def row(sighting):
    (repository, path, line), facts = place(sighting), sighting["facts"]
    label = f"{repository.partition('/')[2]} {path.rpartition('/')[2]}:{line}"
    link = f"https://github.com/{repository}/blob/{sighting['ref']}/{path}#L{line}"
    role = facts["role"] + (", instance" if facts["scope"] == "instance" else "")
    target = f"`{facts['target']}`" if facts["target"] else f"unresolved: `{facts['written']}`"
    names = facts["families"]
    families = f"{len(names)} families" if len(names) > MOST_NAMED else ", ".join(names)
    return f"| [{label}]({link}) | {role} | {target} | {families} |"


def main():
    found = list(scanned_at_commits())
    print(f"{SIZE} of {len(found):,} records")
    for sighting in sorted(sorted(found, key=lot)[:SIZE], key=place):
        print(row(sighting))


if __name__ == "__main__":
    main()
