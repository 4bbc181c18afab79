"""Draw the sample that docs/audit-review.md labels.

    python -m tests.benchmarks.audit_sample

It audits the newest release of each package in the catalog, alone, against the newest transformers that it
declares, and prints the errors and warnings: all of them, or a seeded sample if there are more than 60.
"""

import os
import random

import django

SIZE, SEED = 60, 5


def alarms():
    from catalog.audit.checking import check_package
    from catalog.audit.findings import Severity
    from catalog.audit.releases import Releases
    from catalog.queries.auditing.shelf import current_shelf
    from catalog.queries.symbols import current_index

    shelf, index = current_shelf(), current_index()
    for name in sorted(filter(shelf.releases, shelf.repositories)):
        package = shelf.package(name, shelf.releases(name)[-1])
        declared = [each for each in index.releases("transformers") if package.supports("transformers", each)]
        findings = check_package(package, Releases(index, {"transformers": declared[-1]})) if declared else []
        print(f"{package} with transformers {declared[-1] if declared else '(none indexed)'}")
        yield from (each for each in findings if each.severity is not Severity.NOTE)


def main():
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalog.settings")
    django.setup()
    found = list(alarms())
    drawn = sorted(random.Random(SEED).sample(range(len(found)), min(SIZE, len(found))))
    print(f"\n{len(drawn)} of {len(found)} errors and warnings")
    for each in (found[at] for at in drawn):
        print(each.package, f"{each.path}:{each.line}", each.severity, each.kind, each.target, sep="\t")


if __name__ == "__main__":
    main()
