"""Which findings arise by default, and how the verdict counts the others."""

from dataclasses import replace

import pytest

from catalog.audit.package import FeatureFacts
from catalog.audit.reports.report import audit
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.stack import Combination
from tests.audit.harness import LLAMA, ListScanStore, findings, of_kind, package, replacing

ATTENTION = f"{LLAMA}.LlamaAttention.forward"
BROKEN = f"from {LLAMA} import LlamaFlashAttention2\nLlamaFlashAttention2.forward = ring\n"
ORDINARY = f"import {LLAMA} as m\nm.LlamaMLP = Gate\nm.LlamaRMSNorm = Norm\n"


def report(index, release, zorb):
    versions = {"transformers": release}
    return audit(Combination((zorb,), versions, versions), index, ListScanStore(zorb), Focus())


def test_code_for_other_hardware_is_counted_apart(index):
    zorb = package(index, ORDINARY, npu=f"import torch_npu\n{BROKEN}")
    found = report(index, "4.48.0", zorb)
    assert {(each.severity, each.by_default, each.limit) for each in found.findings} == {
        ("error", False, "on Ascend")
    }
    assert found.verdict == (
        "No known error by default with transformers 4.48.0. "
        "Not by default: 2 errors behind an option, other hardware or unused code."
    )
    assert (found.severity, found.advice) == ("warning", "")


def test_the_hardware_that_a_package_is_made_for_is_no_other_hardware(index):
    assert all(
        each.by_default for each in findings(index, "4.48.0", package(index, f"import torch_npu\n{BROKEN}"))
    )


@pytest.mark.parametrize(("default", "by_default"), [("False", False), ("True", True)])
def test_an_option_counts_by_its_default(index, default, by_default):
    text = f"def apply(ring={default}):\n    if ring:\n        " + BROKEN.replace("\n", "; ")
    zorb = package(index, text, __init__="from zorb.patch import apply")
    assert {each.by_default for each in findings(index, "4.48.0", zorb)} == {by_default}


def test_an_import_before_the_option_is_tested_fails_for_everyone(index):
    text = "def apply(ring=False):\n    {}\n    if ring:\n        {}".format(*BROKEN.splitlines())
    zorb = package(index, text, __init__="from zorb.patch import apply")
    assert of_kind("missing-import", index, "4.48.0", zorb)[0].by_default


def test_a_feature_beats_what_the_scanner_derived(index):
    feature = FeatureFacts("zorb-ring", "Ring", "option", on_by_default=False, switch="use_ring")
    zorb = replace(replacing(index, ATTENTION, "self.num_heads"), feature_of=lambda patch: feature)
    [finding] = findings(index, "4.48.0", zorb)
    assert (finding.by_default, finding.feature) == (False, "zorb-ring")
    assert finding.message.endswith("not arise by default, but only with use_ring.")


def test_a_file_that_the_package_always_imports_fails_whatever_its_feature(index):
    feature = FeatureFacts("zorb-ring", "Ring", "option", on_by_default=False)
    text = "{}\ndef apply():\n    {}".format(*BROKEN.splitlines())
    for start, by_default in (("import zorb.patch", True), ("", False)):
        zorb = replace(package(index, text, __init__=start), feature_of=lambda patch: feature)
        assert of_kind("missing-import", index, "4.48.0", zorb)[0].by_default is by_default


@pytest.mark.parametrize(
    ("test", "by_default"),
    [
        ("attention_mask is not None", True),
        ("use_cache", True),
        ("self.training", True),
        ("output_attentions", False),
        ("padding_mask is not None", False),
        ("self.config.pretraining_tp > 1", False),
    ],
)
def test_inside_a_replacement_inputs_are_no_options(index, test, by_default):
    parameters = "self, attention_mask=None, use_cache=None, output_attentions=False, padding_mask=None"
    zorb = replacing(index, ATTENTION, f"if {test}:\n    self.num_heads", parameters=parameters)
    assert of_kind("missing-attribute", index, "4.48.0", zorb)[0].by_default is by_default


def test_an_error_outside_the_declared_range_stays_an_error(index):
    found = report(index, "4.48.0", package(index, BROKEN, declares="<4.48"))
    assert found.verdict == (
        "2 errors and 1 warning with transformers 4.48.0. "
        "Besides, transformers 4.48.0 is not declared by zorb."
    )
