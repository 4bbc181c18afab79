"""Advice over the releases of packages and libraries, and that it keeps its word."""

import random
from dataclasses import replace

import pytest

from catalog.audit.crashes.culprits import Crash, CrashFrame
from catalog.audit.package import Package
from catalog.audit.reports.report import audit
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.scan_store import RationedScanStore
from catalog.audit.stacks.stack import assemble
from catalog.domain import limits
from catalog.formats.pastes.facts import Mention, ParsedError, Symptom
from tests.audit.harness import LLAMA, QWEN_VL, ListScanStore, package


def patching(module, name):
    return f"def apply():\n    from {module} import {name}\n    {name}.forward = ring\n"


FLASH = patching(LLAMA, "LlamaFlashAttention2")  # gone in 4.48.0
PLAIN = patching(LLAMA, "LlamaAttention")
VL_FLASH = patching(QWEN_VL, "Qwen2_5_VLFlashAttention2")  # from 4.49.0 to 4.52.4
ALL_MODELS = Focus()


def release(scan, name, version, others=None, **requires):
    source = replace(scan.source, requires=requires, other_requires=others or {})
    return Package(name, version, replace(scan, source=source))


@pytest.fixture(scope="module")
def scans(index):
    return {
        code: package(index, code).scan
        for code in (FLASH, PLAIN, VL_FLASH, FLASH + VL_FLASH.replace("apply", "vl"))
    }


def report(index, pins, *history, focus=ALL_MODELS, **more):
    store = ListScanStore(*history)
    [stack] = assemble([Mention(*pin) for pin in pins.items()], store, index, {}).combinations()
    return audit(stack, index, RationedScanStore(store), focus, **more)


def pins_of(found):
    return [way.pins for way in found.ways_out]


def test_upgrading_the_patcher_comes_first(index, scans):
    history = [
        release(scans[code], "zorb", f"1.{at}") for at, code in enumerate([FLASH, FLASH, PLAIN, PLAIN])
    ]
    found = report(index, {"zorb": "1.0", "transformers": "4.50.0"}, *history)
    assert pins_of(found) == [("zorb==1.2",), ("transformers==4.47.1",)]
    assert found.ways_out[0].command == "pip install zorb==1.2"
    assert found.advice == "Upgrade zorb to 1.2. Then no known error remains."


def test_a_sound_stack_gets_no_advice(index, scans):
    found = report(index, {"zorb": "1.0", "transformers": "4.47.1"}, release(scans[FLASH], "zorb", "1.0"))
    assert (found.ways_out, found.advice) == ((), "")


def test_an_upgrade_brings_what_it_requires(index, scans):
    history = [
        release(scans[FLASH], "zorb", "1.0", transformers=">=4.49"),
        release(scans[PLAIN], "zorb", "2.0", {"quill": ">=0.2"}, trl=">=0.18"),
        *(release(scans[PLAIN], "quill", version) for version in ("0.1", "0.2", "0.3")),
    ]
    found = report(
        index, {"zorb": "1.0", "quill": "0.1", "trl": "0.17.0", "transformers": "4.50.0"}, *history
    )
    assert pins_of(found) == [("quill==0.2", "trl==0.18.0", "zorb==2.0")]


def test_a_range_of_any_indexed_library_is_named_and_mended(index, scans):
    zorb = release(scans[PLAIN], "zorb", "1.0", trl="<=0.23.0")
    found = report(index, {"zorb": "1.0", "trl": "0.24.0", "transformers": "4.56.2"}, zorb)
    assert "trl 0.24.0 is not declared by zorb" in found.verdict
    assert pins_of(found) == [("trl==0.23.0",)]


def test_an_exact_pin_is_offered_though_only_its_minor_version_is_indexed(index, scans):
    zorb = release(scans[PLAIN], "zorb", "1.0", peft="==0.15.2")
    assert pins_of(report(index, {"zorb": "1.0", "peft": "0.17.0"}, zorb)) == [("peft==0.15.2",)]


def test_the_users_own_range_is_kept(index, scans):
    pins, zorb = {"zorb": "1.0", "transformers": "4.50.0"}, release(scans[FLASH], "zorb", "1.0")
    found = report(index, pins, zorb, wanted={"transformers": ">=4.49"})
    assert found.advice == "No way out is known among the indexed releases."


def test_advice_keeps_the_model_that_crashed(index, scans):
    zorb = release(scans[VL_FLASH], "zorb", "1.0", transformers="!=4.49.*,!=4.50.*,!=4.51.*,!=4.52.*")
    crash = Crash((ParsedError(Symptom.MISSING, f"{QWEN_VL}.Qwen2_5_VLFlashAttention2"),), "ImportError")
    found = report(index, {"zorb": "1.0", "transformers": "4.53.0"}, zorb, crash=crash)
    assert found.culprits and not found.ways_out and found.best.errors


def test_a_release_without_the_model_is_the_headline(index, scans):
    pins, zorb = {"zorb": "1.0", "transformers": "4.44.2"}, release(scans[PLAIN], "zorb", "1.0")
    found = report(index, pins, zorb, focus=Focus("qwen2_vl", "qwen2_vl"))
    assert found.verdict.startswith("transformers 4.44.2 does not have qwen2_vl at all: it came with 4.45.0.")
    assert pins_of(found) == [("transformers==4.45.0",)]


def test_a_crash_whose_cause_is_unknown_gets_no_cure(index, scans):
    pins, zorb = {"zorb": "1.0", "transformers": "4.50.0"}, release(scans[FLASH], "zorb", "1.0")
    assert (
        report(index, pins, zorb, crash=Crash(error="KeyError", places=(CrashFrame("zorb"),))).ways_out == ()
    )


def test_a_fault_that_the_stand_in_has_mended_is_found_in_the_release_before(index, scans):
    history = [release(scans[FLASH], "zorb", "1.0.9"), release(scans[PLAIN], "zorb", "1.1.7")]
    crash = Crash((ParsedError(Symptom.MISSING, f"{LLAMA}.LlamaFlashAttention2"),), "ImportError")
    found = report(index, {"zorb": "1.1.2", "transformers": "4.50.0"}, *history, crash=crash)
    assert (found.earlier_culprit.version, pins_of(found)) == ("1.0.9", [("zorb==1.1.7",)])


def test_a_release_stands_in_only_for_its_minor_version(index, scans):
    history = [
        release(scans[FLASH], "zorb", "2.0", transformers="<4.40"),
        release(scans[FLASH], "quill", "1.0.5"),
    ]
    found = report(index, {"zorb": "1.9", "quill": "1.0.1", "transformers": "4.50.0"}, *history)
    assert found.verdict == "2 errors with transformers 4.50.0. Not checked: zorb 1.9."
    assert pins_of(found) == [("transformers==4.47.1",)]


def test_a_release_of_transformers_beyond_the_index_is_not_passed(index, scans):
    found = report(index, {"zorb": "1.0", "transformers": "9.0.0"}, release(scans[FLASH], "zorb", "1.0"))
    assert found.verdict.startswith("Not checked: transformers 9.0.0.") and not found.findings


def test_an_audit_reads_no_more_releases_than_its_ration(index, scans, monkeypatch):
    monkeypatch.setattr(limits, "OTHER_RELEASES", 1)
    history = [release(scans[FLASH if at < 5 else PLAIN], "zorb", f"1.{at}") for at in range(9)]
    found = report(index, {"zorb": "1.0", "transformers": "4.50.0"}, *history)
    assert pins_of(found) == [("transformers==4.47.1",)] and found.findings[0].fixed_in is None


@pytest.mark.parametrize("seed", range(4))
def test_the_first_advice_keeps_its_word(index, scans, seed):
    chance, upstream = random.Random(seed), index.releases("transformers")[40:100]
    followed = 0
    for _ in range(30):
        history = [
            release(
                chance.choice(list(scans.values())),
                name,
                f"1.{at}",
                {"quill": f">=1.{chance.randrange(3)}"} if name == "zorb" and chance.random() < 0.3 else {},
                transformers=chance.choice(
                    ["", f">={chance.choice(upstream)}", f"<{chance.choice(upstream)}"]
                ),
                trl=chance.choice(["", "", "<0.17", ">=0.15"]),
            )
            for name in ("zorb", "quill")
            for at in range(5)
        ]
        pins = {name: f"1.{chance.randrange(5)}" for name in ("zorb", "quill")}
        pins |= {"transformers": chance.choice(upstream), "trl": chance.choice(["0.14.0", "0.19.1"])}
        family = chance.choice([None, "llama", "qwen2_5_vl"])
        focus = Focus(family, family) if family else ALL_MODELS
        before = report(index, pins, *history, focus=focus)
        assert len(before.ways_out) <= 3 and (before.needs_change or not before.ways_out)
        assert [len(each) for each in pins_of(before)] == sorted(map(len, pins_of(before)))
        for way in before.ways_out[:1]:
            changed = dict(pin.split("==") for pin in way.pins)
            after = report(index, pins | changed, *history, focus=focus)
            assert all(pins[name] != version for name, version in changed.items())
            assert way.errors == sum(each.stops for each in after.findings)
            assert way.errors <= sum(each.stops for each in before.findings)
            assert not after.lack and "outside-range" not in {each.kind for each in after.findings}
            assert way.errors or after.verdict.startswith("No known")
            followed += 1
    assert followed >= 10
