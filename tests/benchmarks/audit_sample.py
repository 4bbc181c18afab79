"""Draw the sample that samples/audit.csv labels.

    python -m tests.benchmarks.audit_sample [SEED]

It audits each project in the catalog alone, at its newest release or else its commit, against the newest
release that it declares of transformers and of each other library for which it declares a range. Each
project's errors and warnings are shuffled, one for a line, and the projects take turns until there are 60.
"""

import os
import random
import sys
from itertools import chain, zip_longest

import django

SIZE, SEED = 60, 1230


def alarms():
    """Yield the libraries' releases and the alarms of each project."""
    from catalog.audit.checking import check_package
    from catalog.audit.findings import Severity
    from catalog.audit.releases import Releases
    from catalog.queries.auditing.scan_store import current_scan_store
    from catalog.queries.symbols import current_index

    store, index = current_scan_store(), current_index()
    for name in sorted(store.repositories):
        releases = store.releases(name)
        package = store.package(name, releases[-1]) if releases else store.unreleased(name)
        versions = {}
        for library in {"transformers", *package.scan.source.requires} if package else ():
            declared = [each for each in index.releases(library) if package.supports(library, each)]
            versions |= {library: declared[-1]} if declared else {}
        if "transformers" in versions:
            findings = check_package(package, Releases(index, versions))
            lines = {(each.path, each.line): each for each in findings if each.severity is not Severity.NOTE}
            yield [(versions[each.library], each) for each in lines.values()]


def main():
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalog.settings")
    django.setup()
    chance = random.Random(int(sys.argv[1]) if sys.argv[1:] else SEED)
    projects = [chance.sample(found, len(found)) for found in alarms() if found]
    chance.shuffle(projects)
    drawn = list(filter(None, chain.from_iterable(zip_longest(*projects))))
    print(f"{min(SIZE, len(drawn))} of {len(drawn)} lines with an alarm, in {len(projects)} projects")
    for release, each in sorted(drawn[:SIZE], key=lambda pair: pair[1].package):
        place = f"{each.package} {each.version or 'commit'}", f"{each.library} {release}"
        print(*place, f"{each.path}:{each.line}", f"{each.kind} {each.severity}", each.message, sep="\t")


if __name__ == "__main__":
    main()
