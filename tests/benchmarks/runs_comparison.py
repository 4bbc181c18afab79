"""Compare the outcomes of runs with what the audit says of the same package, release and family."""

import contextlib
import functools
import io
import json
import os
import re

import django
from django.core.management import call_command


@functools.cache
def default_errors(package, release, family):
    """Return the findings of `manage.py audit` that are errors with default options."""
    output = io.StringIO()
    # The command exits when it has found an error.
    with contextlib.suppress(SystemExit):
        call_command(
            "audit", package, f"transformers=={release}", architecture=family, json=True, stdout=output
        )
    findings = json.loads(output.getvalue())["findings"]
    return [each for each in findings if each["severity"] == "error" and each.get("by_default", True)]


def foresees(finding, names):
    return any(
        name == finding["kind"] or re.search(rf"\b{re.escape(name)}\b", finding["message"]) for name in names
    )


def compare(outcomes):
    """Print each miss and false alarm, then the figures."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalog.settings")
    django.setup()
    foreseen, alarmed = [], []
    for cell in outcomes:
        errors = default_errors(cell["package"], cell["transformers"], cell["family"])
        label = f"{cell['package']} {cell['transformers']} {cell['family']}"
        if cell["outcome"] == "crashes":
            foreseen.append(any(foresees(each, cell["names"]) for each in errors))
            if not foreseen[-1]:
                place = f" at {cell['path']}:{cell['line']}" if cell["path"] else ""
                print(f"{label}: missed in {cell['stage']} ({cell['recipe']}){place}: {cell['error'][:160]}")
        else:
            alarmed.append(bool(errors))
            if errors:
                first = errors[0]
                print(f"{label}: false alarm at {first['path']}:{first['line']}: {first['message'][:160]}")
    print(f"{share(foreseen)} distinct crashes foreseen; errors for {share(alarmed)} runs that work")


def share(marks):
    return f"{sum(marks)} ({sum(marks) / max(len(marks), 1):.0%}) of {len(marks)}"
