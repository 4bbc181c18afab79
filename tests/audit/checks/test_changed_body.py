"""Replacements of functions that upstream has changed since."""

from dataclasses import replace

import pytest

from tests.audit.harness import LLAMA, of_kind, replacing

MODEL = f"{LLAMA}.LlamaModel.forward"


def built(zorb, day):
    return replace(zorb, scan=replace(zorb.scan, source=replace(zorb.scan.source, date=day)))


def test_it_counts_from_the_newest_release_that_was_out_when_the_package_was_built(index):
    zorb = built(replacing(index, MODEL, "return 1"), "2025-05-01")
    [finding] = of_kind("changed-body", index, "4.57.6", zorb)
    assert (finding.severity, finding.cause) == ("note", MODEL)
    assert "than 4.51.3, the newest release" in finding.message
    assert of_kind("changed-body", index, "4.51.3", zorb) == []
    assert of_kind("changed-body", index, "4.45.0", zorb) == []


def test_an_upper_bound_counts_too(index):
    zorb = replacing(index, MODEL, "return 1", declares="<4.50")
    assert "than 4.49.0," in of_kind("changed-body", index, "4.57.6", zorb)[0].message


def test_a_body_that_stayed_is_no_news(index):
    zorb = built(replacing(index, f"{LLAMA}.LlamaRMSNorm.forward", "return 1"), "2025-05-01")
    assert of_kind("changed-body", index, "4.57.6", zorb) == []


@pytest.mark.parametrize(
    ("before", "body"),
    [("kept = LlamaModel.forward", "return kept(self, 1)"), ("", "return self._original_forward(1)")],
)
def test_a_wrapper_keeps_up(index, before, body):
    zorb = built(replacing(index, MODEL, body, before=before), "2025-05-01")
    assert of_kind("changed-body", index, "4.57.6", zorb) == []
