"""Findings on lines that an earlier error keeps from running."""

import pytest

from catalog.audit.reports import grid
from catalog.audit.reports.impact import impact_on
from tests.audit.harness import LLAMA, findings, package, replacing

ATTENTION = f"{LLAMA}.LlamaAttention.forward"
# 4.48 removed this class, and an attention's `num_heads` and `hidden_size`.
GONE = f"from {LLAMA} import LlamaFlashAttention2\n"
ALSO_GONE = f"from {LLAMA} import LlamaSdpaAttention\n"
PATCH = (
    f"import {LLAMA} as m\ndef mine(self, *args, **kwargs):\n    return self.num_heads\n"
    "m.LlamaAttention.forward = mine\n"
)


def severities(index, zorb, release="4.48.0"):
    found = findings(index, release, zorb)
    return {(each.path.removeprefix("zorb/"), each.line): each.severity for each in found}


@pytest.mark.parametrize(
    ("start", "files", "front"),
    [
        (GONE, {}, "patch.py"),
        ("import zorb.parts\n", {"parts": GONE}, "parts.py"),
        ("from zorb import near\n", {"near": "from .parts import x", "parts": GONE}, "parts.py"),
        ("import os\n", {"__init__": GONE}, "__init__.py"),
    ],
)
def test_a_failing_import_hides_what_its_importers_do(index, start, files, front):
    zorb = package(index, start + PATCH, **files)
    assert severities(index, zorb) == {(front, 1): "error", ("patch.py", 4): "note"}
    [note] = (each for each in findings(index, "4.48.0", zorb) if each.line == 4)
    assert f"since zorb/{front}:1 fails first" in note.message
    assert note.alone.is_error


@pytest.mark.parametrize(
    "start", ["if odd():\n    import zorb.parts\n", "try:\n    import zorb.parts\nexcept Exception: pass\n"]
)
def test_an_import_that_may_not_run_or_is_caught_hides_nothing(index, start):
    line = start.count("\n") + 3
    assert severities(index, package(index, start + PATCH, parts=GONE))["patch.py", line] == "error"


def test_the_imports_at_the_top_of_one_file_all_stay(index):
    found = severities(index, package(index, GONE + ALSO_GONE + PATCH))
    assert found == {("patch.py", 1): "error", ("patch.py", 2): "error", ("patch.py", 5): "note"}


def test_of_files_that_import_each_other_one_keeps_its_error(index):
    zorb = package(index, "import zorb.parts\n" + GONE + PATCH, parts="import zorb.patch\n" + ALSO_GONE)
    assert list(severities(index, zorb).values()).count("error") == 1


def test_an_import_below_a_replacement_is_not_at_the_top(index):
    found = severities(index, package(index, GONE + PATCH + ALSO_GONE))
    assert (found["patch.py", 1], found["patch.py", 6]) == ("error", "note")


def test_the_files_that_one_init_lists_all_keep_their_imports(index):
    zorb = package(index, GONE + PATCH, parts=ALSO_GONE, __init__="from . import parts, patch")
    assert severities(index, zorb)["patch.py", 1] == severities(index, zorb)["parts.py", 1] == "error"


SWALLOWING = "try:\n    import {}\nexcept ImportError:\n    pass\n"
OTHER_PATCH = f"import {LLAMA} as m\nm.LlamaMLP.forward = fast\n"


@pytest.mark.parametrize(("start", "expected"), [("import zorb.first\n", "note"), ("import os\n", "warning")])
def test_an_import_that_is_swallowed_further_out_still_stops_its_importer(index, start, expected):
    text = SWALLOWING.format("zorb.first") + SWALLOWING.format("zorb.second") + OTHER_PATCH
    found = severities(index, package(index, text, first=GONE, second=start + ALSO_GONE))
    assert found == {("first.py", 1): "warning", ("second.py", 2): expected}


def test_an_import_that_its_own_file_swallows_hides_nothing(index):
    parts = f"try:\n    {GONE}except ImportError:\n    pass\n"
    found = severities(index, package(index, "import zorb.parts\n" + PATCH, parts=parts))
    assert found == {("parts.py", 2): "warning", ("patch.py", 4): "error"}


@pytest.mark.parametrize(
    ("between", "expected"), [("", "note"), ("    except ImportError: pass\n    try:\n", "warning")]
)
def test_the_first_import_of_a_try_skips_the_next(index, between, expected):
    text = (
        f"import {LLAMA} as m\ndef apply():\n    try:\n        {GONE}{between}        {ALSO_GONE}"
        "    except ImportError: pass\n    m.LlamaMLP.forward = fast\n"
    )
    assert list(severities(index, package(index, text)).values()) == ["warning", expected]


@pytest.mark.parametrize(
    ("start", "owner", "expected"),
    [("", "LlamaAttention", "note"), ("if odd(): ", "LlamaAttention", "error"), ("", "LlamaMLP", "error")],
)
def test_a_constructor_that_fails_leaves_no_object_to_call(index, start, owner, expected):
    patch = PATCH.replace("return self.num_heads\n", ALSO_GONE)
    text = f"{patch}def build(self, *args, **kwargs):\n    {start}{GONE}m.{owner}.__init__ = build\n"
    found = severities(index, package(index, text))
    assert found == {("patch.py", 3): expected, ("patch.py", 6): "error"}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("m.LlamaModel.forward = narrow", "note"),
        ("if odd(): m.LlamaModel.forward = narrow", "error"),
        ("m.LlamaModel.forward = narrow; m.LlamaForCausalLM.forward = fast", "error"),
    ],
)
def test_a_model_that_no_call_enters_never_calls_its_parts(index, more, expected):
    parameters = (
        "input_ids=None, attention_mask=None, position_ids=None, past_key_values=None, inputs_embeds=None, "
        "use_cache=None, output_attentions=None, output_hidden_states=None, return_dict=None"
    )
    found = severities(index, package(index, f"{PATCH}def narrow(self, {parameters}): ...\n{more}\n"))
    assert found == {("patch.py", 3): expected, ("patch.py", 6): "error"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("self.num_heads\nself.hidden_size", ["error", "note"]),
        ("self.num_heads\nif odd():\n    self.hidden_size", ["error", "note"]),
        ("if odd():\n    self.num_heads\n    self.hidden_size", ["error", "note"]),
        ("if odd():\n    self.num_heads\nself.hidden_size", ["error", "error"]),
        ("if odd():\n    self.num_heads\nelse:\n    self.hidden_size", ["error", "error"]),
        ("odd() and self.num_heads\nself.hidden_size", ["error", "error"]),
        ("self.num_heads * self.hidden_size", ["error", "error"]),
    ],
)
def test_an_earlier_line_hides_those_that_cannot_be_reached_without_it(index, body, expected):
    assert [
        each.severity for each in findings(index, "4.48.0", replacing(index, ATTENTION, body))
    ] == expected


def test_a_replacement_that_no_call_enters(index):
    zorb = replacing(index, ATTENTION, "return self.num_heads", parameters="self, hidden_states")
    assert severities(index, zorb) == {("patch.py", 3): "note", ("patch.py", 4): "error"}


@pytest.mark.parametrize(
    "first", [GONE.strip(), "require_version('transformers<4.48')", "m.LlamaSdpaAttention.forward = mine"]
)
def test_a_patching_function_that_fails_installs_nothing(index, first):
    text = PATCH.replace("m.LlamaAttention", f"def apply():\n    {first}\n    m.LlamaAttention")
    assert severities(index, package(index, text)) == {("patch.py", 3): "note", ("patch.py", 5): "error"}


def test_a_failure_under_an_option_hides_nothing_outside_it(index):
    start = f"def apply(flash=False):\n    if flash:\n        {GONE}    m.LlamaAttention"
    assert (
        severities(index, package(index, PATCH.replace("m.LlamaAttention", start)))["patch.py", 3] == "error"
    )


def test_an_error_for_one_family_does_not_hide_one_for_all(index):
    patch = """
        import transformers
        def apply():
            from zorb.parts import mine
            transformers.models.llama.modeling_llama.LlamaMLP.forward = mine
    """
    other = "import zorb.parts\n" + ALSO_GONE + "import transformers\ntransformers.Trainer.train = fast"
    parts = "import transformers\nif config.model_type == 'llama':\n    " + GONE + "def mine(self, x): ..."
    assert severities(index, package(index, patch, parts=parts, other=other))["other.py", 2] == "error"


def test_the_grid_counts_as_the_audit_does(index):
    cells = grid.row(package(index, GONE + PATCH), index, ["4.48.0", "4.47.1"])
    assert [(each.errors, each.warnings) for each in cells] == [(1, 0), (0, 0)]


def test_a_new_break_behind_an_old_failure_is_reported(index):
    zorb = package(index, "from transformers import NeverThere\n" + PATCH)
    impact = impact_on(zorb, index, "transformers", "4.47.1", "4.48.0")
    assert [each.line for each in impact.findings if each.is_error] == [4]
    assert impact.old_errors == 1


def test_an_old_break_that_comes_to_light_is_not_new(index):
    zorb = package(index, "from transformers import Gemma3Config\n" + PATCH)
    assert severities(index, zorb)["patch.py", 4] == "note"
    assert not any(
        each.is_error for each in impact_on(zorb, index, "transformers", "4.48.0", "4.50.3").findings
    )
