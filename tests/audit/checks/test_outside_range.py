"""Releases that a package declares it does not support."""

from tests.audit.harness import findings, found, package
from tests.audit.snippets import PATCH, START


def test_outside_the_declared_range_there_is_a_warning_and_an_error_stays_one(index):
    zorb = package(index, START + PATCH, declares=">=4.40,<=4.48.0")
    assert found(index, "4.48.0", zorb) == [("missing-target", "error", 4)]
    warning, error = findings(index, "4.49.0", zorb)
    assert (warning.kind, warning.severity, warning.path, warning.line) == (
        "outside-range",
        "warning",
        None,
        None,
    )
    assert (error.kind, error.severity) == ("missing-target", "error")
