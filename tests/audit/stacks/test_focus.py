"""Narrowing an audit to one model, where patches have several families or one from the Hub."""

from dataclasses import replace

import pytest

from catalog.audit.advice.other_releases import best_release
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.stacks.focus import Focus
from catalog.domain.vocabulary import Scope
from tests.audit.harness import findings, package

BATCHES = (
    "from transformers import Trainer\ndef batches(self, a, b): ...\nTrainer.get_batch_samples = batches"
)


def aimed_at(index, *families, scope=Scope.INSTANCE):
    scan = package(index, BATCHES).scan
    patches = tuple(replace(patch, families=families, scope=scope) for patch in scan.patches)
    return Package("zorb", "1.0", replace(scan, patches=patches))


@pytest.mark.parametrize(("family", "is_covered"), [("llama", True), ("chatglm", True), ("gemma", False)])
def test_a_focus_on_any_of_a_patchs_families_covers_its_finding(index, family, is_covered):
    [finding] = findings(index, "4.50.0", aimed_at(index, "llama", "chatglm"))
    assert Focus(family, family).covers(finding) is is_covered


def test_shared_code_that_is_changed_for_one_family_is_changed_for_all(index):
    [finding] = findings(index, "4.50.0", aimed_at(index, "llama", scope=Scope.PROCESS))
    assert Focus("gemma", "gemma").covers(finding)


@pytest.mark.parametrize(("families", "count"), [(["qwen3"], 0), (["qwen3", "llama"], 1), (["chatglm"], 1)])
def test_a_patch_is_passed_over_only_if_the_release_lacks_all_of_its_families(index, families, count):
    assert len(findings(index, "4.50.0", aimed_at(index, *families))) == count


def test_a_model_on_the_hub_rules_out_no_release(index):
    at = Releases(index, {"transformers": "4.50.0"})
    assert best_release([aimed_at(index, "llama")], at, Focus("chatglm", "chatglm")).release == "4.50.0"
