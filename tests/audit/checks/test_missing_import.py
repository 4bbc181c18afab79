"""Imports of names that a release lacks, in the patching code and in what it loads."""

import pytest

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, QWEN_VL, findings, found, of_kind, package, replacing
from tests.audit.snippets import IMPORT, START

GUARDED = f"""
try:
    from {LLAMA} import LlamaFlashAttention2 as Base
except ImportError:
    Base = None
if Base is not None:
    class Ring(Base): ...
"""
SWAP = f"import {LLAMA} as m\nm.LlamaMLP = Gate\n"


def severities(kind, index, release, zorb):
    return [each.severity for each in of_kind(kind, index, release, zorb)]


def newest(index, library, text):
    at = Releases(index, {library: index.releases(library)[-1]})
    return [(each.kind, each.severity) for each in check_package(package(index, text), at)]


def imports(index, release, zorb):
    return [(each.path, each.line, each.name) for each in of_kind("missing-import", index, release, zorb)]


def test_a_removed_class_fails_at_its_import(index):
    zorb = package(
        index,
        f"""
        def prepare(net, packed=True):
            if net.config.model_type == "qwen2_5_vl":
                from {QWEN_VL} import Qwen2_5_VLFlashAttention2
                if packed:
                    Qwen2_5_VLFlashAttention2.forward = ring
        """,
    )
    assert found(index, "4.52.4", zorb) == []
    importing, patching = findings(index, "4.53.0", zorb)
    assert (importing.kind, importing.severity, importing.line) == ("missing-import", "error", 3)
    assert (patching.kind, patching.target) == (
        "missing-target",
        f"{QWEN_VL}.Qwen2_5_VLFlashAttention2.forward",
    )
    assert importing.cause == patching.cause
    assert importing.message.endswith(
        "raises ImportError when prepare runs, only if the model is qwen2_5_vl."
    )


def test_a_removed_constant_in_the_replacements_module_stops_every_model(index):
    zorb = package(
        index,
        f"from zorb.gemma import lean\nimport {LLAMA} as llama\ndef apply():\n    llama.repeat_kv = lean",
        gemma="from transformers.models.gemma.modeling_gemma import _CONFIG_FOR_DOC\ndef lean(x, n): ...",
    )
    assert found(index, "4.51.3", zorb) == []
    [finding] = findings(index, "4.52.1", zorb)
    assert (finding.kind, finding.path, finding.families) == ("missing-import", "zorb/gemma.py", set())


def test_a_name_that_goes_and_returns_is_missing_only_in_between(index):
    zorb = package(
        index,
        f"from transformers.utils import is_flash_attn_greater_or_equal_2_10\n"
        f"import {LLAMA} as m\nm.LlamaMLP = G",
    )
    assert [len(found(index, release, zorb)) for release in ("5.3.0", "5.4.0", "5.5.0")] == [0, 1, 0]


@pytest.mark.parametrize(("module", "expected"), [("experimental", "note"), ("never_there", "error")])
def test_a_private_path_may_be_registered_for_a_public_module(index, module, expected):
    text = f"from torch.distributed._tensor.{module} import x\nimport torch\ntorch.nn.Linear.forward = x"
    found = check_package(package(index, text), Releases(index, {"torch": index.releases("torch")[-1]}))
    assert [each.severity for each in found if each.kind == "missing-import"] == [expected]


@pytest.mark.parametrize(("method", "expected"), [("_update_causal_mask", []), ("forward", ["error"])])
def test_an_import_in_a_replacement_for_something_that_is_gone(index, method, expected):
    zorb = replacing(index, f"{LLAMA}.LlamaModel.{method}", f"from {LLAMA} import LlamaSdpaAttention")
    assert severities("missing-import", index, "4.57.6", zorb) == expected


@pytest.mark.parametrize(
    ("name", "severity"), [("is_hccl_available", "note"), ("is_zorb_available", "error")]
)
def test_a_name_that_a_device_plug_in_adds_to_torch(index, name, severity):
    text = f"from torch.distributed import {name}\nimport {LLAMA} as m\nm.LlamaMLP = Gate"
    assert newest(index, "torch", text) == [("missing-import", severity)]


def test_a_later_family_stops_everything_only_if_its_file_is_loaded_at_once(index):
    qwen = "from transformers import Qwen3Model\ndef lean(*args, **kwargs): ..."
    patch = "def qwen():\n    from transformers import Qwen3Model\n    {}\n    Qwen3Model.forward = lean\n"
    load = "from zorb.qwen import lean"
    assert found(index, "4.48.0", package(index, START + patch.format(load), qwen=qwen)) == []
    [finding] = findings(
        index, "4.48.0", package(index, f"{START}{load}\n" + patch.format("pass"), qwen=qwen)
    )
    assert (finding.path, finding.severity, finding.families) == ("zorb/qwen.py", "error", set())


@pytest.mark.parametrize(
    ("function", "severity"), [("spread(x, n)", "error"), ("convert()", "warning"), ("_convert()", "note")]
)
def test_an_import_in_a_function_weighs_by_its_part_in_the_patch(index, function, severity):
    zorb = package(index, f"{START}def {function}:\n    {IMPORT}\nm.repeat_kv = spread")
    assert found(index, "4.48.0", zorb) == [("missing-import", severity, 5)]


def test_an_import_under_a_test_that_cannot_be_evaluated_only_may_raise(index):
    zorb = package(index, f"{START}import heron\nif heron.speed() > 2:\n    {IMPORT}")
    assert found(index, "4.48.0", zorb) == [("missing-import", "warning", 6)]


@pytest.mark.parametrize("name", ["zorb.parts", "zorb.parts.build", "zorb.parts:build"])
def test_a_module_that_is_named_in_a_string_is_loaded(index, name):
    parts = f"from {LLAMA} import LlamaFlashAttention2"
    zorb = package(index, f"{SWAP}builder = Lazy('{name}')", parts=parts)
    assert imports(index, "4.48.0", zorb) == [("zorb/parts.py", 1, "LlamaFlashAttention2")]
    assert imports(index, "4.48.0", package(index, SWAP, parts=parts)) == []


def test_an_own_name_that_needs_a_guarded_import(index):
    zorb = package(index, f"{SWAP}from zorb.parts import Ring, Base", parts=GUARDED)
    assert imports(index, "4.48.0", zorb) == [("zorb/patch.py", 3, "Ring")]
    assert imports(index, "4.47.1", zorb) == []


def test_an_own_name_that_is_defined_either_way_is_safe(index):
    zorb = package(index, f"{SWAP}from zorb.parts import Ring", parts=GUARDED + "else:\n    class Ring: ...")
    assert imports(index, "4.48.0", zorb) == []


@pytest.mark.parametrize(
    ("body", "found"), [("return Base(1)", [("zorb/patch.py", 9, "Base")]), ("return Base and Base(1)", [])]
)
def test_a_name_that_a_failed_import_left_none_cannot_be_called(index, body, found):
    text = f"{GUARDED}import {LLAMA} as m\ndef forward(self, x):\n    {body}\nm.LlamaMLP.forward = forward"
    assert imports(index, "4.48.0", package(index, text)) == found
