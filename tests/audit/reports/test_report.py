import gc
import weakref

import pytest

from catalog.audit.checking import check_site, stretches
from catalog.audit.releases import Releases
from catalog.audit.reports.grid import row
from catalog.audit.reports.report import audit
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.stack import assemble
from catalog.audit.wording import ways_out
from catalog.formats.pastes.facts import Mention
from tests.audit.harness import LLAMA, ListScanStore, package
from tests.audit.snippets import ALARMS, QUIET, ROTARY, START

FLASH = (
    f"def apply():\n    from {LLAMA} import LlamaFlashAttention2\n    LlamaFlashAttention2.forward = ring\n"
)
PLAIN = FLASH.replace("FlashAttention2", "Attention")
ALL_MODELS = Focus()


def report(index, release, *history, focus=ALL_MODELS):
    store = ListScanStore(*history)
    stack = assemble([Mention("zorb", "1.0"), Mention("transformers", release)], store, index, {})
    [combination] = stack.combinations()
    return audit(combination, index, store, focus)


def test_the_report_opens_with_the_verdict_and_the_nearest_clean_release(index):
    found = report(index, "4.50.0", package(index, FLASH))
    assert found.verdict == "2 errors with transformers 4.50.0."
    assert found.advice == "Downgrade transformers to 4.47.1. Then no known error remains."
    [cause] = found.causes
    assert cause.subject == f"{LLAMA}.LlamaFlashAttention2"
    assert cause.headline.startswith(
        "is in transformers 4.34.0 to 4.47.1, and absent in 4.30.0 to 4.33.3 and 4.48.0"
    )


def test_the_nearest_release_is_one_that_the_package_declares(index):
    found = report(index, "4.50.0", package(index, FLASH, declares="<=4.46.0"))
    assert found.best.release == "4.45.2"  # 4.46.0 was yanked
    assert found.verdict.endswith("Besides, transformers 4.50.0 is not declared by zorb.")
    assert [len(each.findings) for each in found.causes] == [2, 1]


def test_where_no_release_is_clean_the_report_says_so(index):
    found = report(index, "4.50.0", package(index, FLASH, declares=">=4.49"))
    assert found.advice == "No way out is known among the indexed releases."


def test_a_finding_names_the_releases_without_it(index):
    history = [
        package(index, code, version=f"1.{at}")
        for at, code in enumerate([FLASH, "\n#\n" + FLASH, PLAIN, PLAIN])
    ]
    finding = report(index, "4.50.0", *history).findings[0]
    assert (finding.absent_in, finding.fixed_in) == ((("4.34.0", "4.47.1"),), "1.2")
    assert ways_out(finding).startswith("The problem does not arise with transformers 4.34")


def test_narrowing_keeps_the_family_and_what_stops_everyone(index):
    zorb = package(index, FLASH)
    assert report(index, "4.50.0", zorb, focus=Focus("llama", "llama")).findings
    assert report(index, "4.50.0", zorb, focus=Focus("gemma", "gemma")).verdict.startswith("No known problem")
    on_import = package(index, START + "m.LlamaFlashAttention2.forward = ring")
    assert report(index, "4.50.0", on_import, focus=Focus(remote_code=True)).findings


def test_what_was_not_checked_is_said(index):
    code = "import vllm\nvllm.LLM.generate = g\ndef tune(net):\n    type(net).forward = f"
    [unchecked] = report(index, "4.50.0", package(index, code, broken="def (")).unchecked
    assert unchecked == (
        "zorb 1.0: 1 patch whose target is known only at run time, 1 patch on vllm (whose version was not "
        "given) and 1 file that could not be read."
    )


@pytest.mark.parametrize(
    ("mention", "release", "remark"),
    [
        (Mention("transformers", "4.50"), "4.50.0", ""),
        (Mention("transformers", "4.52.0.dev0"), "4.52.0", "lies between 4.51.3 and 4.52.0"),
        (Mention("transformers", "4.20.0"), None, "no release of the same minor version"),
        (Mention("transformers", specifier="<4.50"), "4.49.0", "is a range"),
        (Mention("transformers", direct=True), "4.51.3", "which suits the rest"),
        (Mention("transformers", specifier="<3"), None, "no indexed release is in that range"),
    ],
)
def test_an_inexact_version_is_checked_as_another_and_said_to_be(index, mention, release, remark):
    store = ListScanStore(package(index, PLAIN, declares="<4.52"))
    [entry] = assemble([Mention("zorb", "1.0"), mention], store, index, {}).libraries
    assert entry.checked_as == release
    assert remark in entry.remark and bool(remark) == bool(entry.remark)


def test_stretches_agree_with_checking_every_release(index):
    zorb = package(index, "\n".join([START, *QUIET.values(), *(code for code, *_ in ALARMS.values())]))
    releases = index.releases("transformers")

    def outcome(finding):
        return finding and (finding.kind, finding.severity)

    for site in zorb.sites:
        quick = stretches(site, zorb, Releases(index, {}), "transformers")
        slow = [check_site(site, zorb, Releases(index, {"transformers": each})) for each in releases]
        assert [outcome(finding) for at, finding in quick for _ in at] == list(map(outcome, slow))


def test_a_row_of_the_grid_counts_as_the_audit_does(index):
    cells = row(package(index, FLASH, declares="<4.49"), index, ["4.47.1", "4.48.3", "4.49.0"])
    assert [(cell.declared, cell.errors) for cell in cells] == [(True, 0), (True, 2), (False, 2)]


def test_an_audited_package_is_not_kept_alive(index):
    zorb = package(index, FLASH + START + ROTARY)
    assert report(index, "4.53.0", zorb).findings
    alive = weakref.ref(zorb)
    del zorb
    gc.collect()
    assert alive() is None


def test_a_package_that_is_outside_other_ranges_keeps_its_errors(index):
    zorb = package(index, FLASH)
    zorb.scan.source.requires.update(peft="<0.10", accelerate="<1")
    pins = {"zorb": "1.0", "transformers": "4.50.0", "peft": "0.14.0", "accelerate": "1.2.0"}
    store = ListScanStore(zorb)
    [combination] = assemble([Mention(*pin) for pin in pins.items()], store, index, {}).combinations()
    found = audit(combination, index, store, ALL_MODELS)
    assert [(each.kind, each.severity, each.library) for each in found.findings] == [
        ("missing-import", "error", "transformers"),
        ("missing-target", "error", "transformers"),
        ("outside-range", "warning", "peft"),
        ("outside-range", "warning", "accelerate"),
    ]
