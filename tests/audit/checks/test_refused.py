"""Packages that raise on their own version test."""

import pytest

from tests.audit.harness import LLAMA, of_kind, package

START = f"import transformers, {LLAMA} as m\nfrom packaging.version import Version\n"
NEW = "Version(transformers.__version__) >= Version('4.48')"
APPLY = "def apply():\n    m.LlamaMLP = Gate\n"


def refusals(index, release, text):
    return of_kind("refused", index, release, package(index, START + text))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"if {NEW}:\n    raise ImportError\n{APPLY}", 4),
        (f"if not {NEW}:\n    pass\nelse:\n    print()\n    raise ImportError\n{APPLY}", 7),
        (f"def apply():\n    assert not {NEW}\n    m.LlamaMLP = Gate", 4),
        (f"def main():\n    if {NEW}:\n        raise RuntimeError\n    apply()\n{APPLY}", 5),
        (f"def check():\n    if {NEW}:\n        raise RuntimeError\n{APPLY}    check()", 5),
        ("def apply():\n    require_version('transformers>=4.40,<4.48')\n    m.LlamaMLP = Gate", 4),
    ],
)
def test_a_refusal_on_the_way_to_a_patch(index, text, line):
    [finding] = refusals(index, "4.50.3", text)
    assert (finding.severity, finding.line, finding.library) == ("error", line, "transformers")
    assert "refuses transformers 4.50.3. Since transformers >= 4.48" in finding.message
    assert refusals(index, "4.47.1", text) == []


def test_on_import_it_stops_every_model_and_in_a_function_only_those_it_patches(index):
    assert refusals(index, "4.50.3", f"if {NEW}:\n    raise ImportError\n{APPLY}")[0].families == set()
    assert refusals(index, "4.50.3", f"{APPLY}    assert not {NEW}")[0].families == {"llama"}


@pytest.mark.parametrize(
    "text",
    [
        f"def export():\n    if {NEW}:\n        raise RuntimeError\n{APPLY}",
        f"try:\n    assert not {NEW}\nexcept Exception:\n    pass\n{APPLY}",
        f"def apply(model):\n    if not {NEW}:\n        return\n"
        "    if model.size > 1:\n        raise TypeError\n"
        "    m.LlamaMLP = Gate",
    ],
)
def test_other_raises_stay_quiet(index, text):
    assert refusals(index, "4.50.3", text) == []


def test_one_that_also_needs_an_unknown_test_may_raise(index):
    [finding] = refusals(index, "4.50.3", f"{APPLY}    if {NEW} and is_odd():\n        raise RuntimeError")
    assert finding.severity == "warning"


def test_no_replacement_runs_after_the_packages_own_check_has_refused(index):
    check = f"{START}def check():\n    assert not {NEW}\n"
    patch = f"{START}def mine(self, *a, **k):\n    return self.num_heads\nm.LlamaAttention.forward = mine\n"

    def severity(text):
        [finding] = of_kind("missing-attribute", index, "4.50.3", package(index, text, checks=check))
        return finding.severity

    assert severity(f"from zorb.checks import check\ncheck()\n{patch}") == "note"
    assert severity(patch) == "error"
