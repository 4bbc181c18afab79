"""Lines that a test in another function, or in an unusual spelling, keeps from running."""

import pytest

from tests.audit.harness import LLAMA, QWEN_VL, found, of_kind, package, replacing

ATTENTION = f"{LLAMA}.LlamaAttention.forward"
FORWARD = f"from {LLAMA} import LlamaAttention\ndef mine(self, *args, **kwargs):\n    return self.num_heads\n"


def missing(index, release, zorb):
    return [(each.line, each.name) for each in of_kind("missing-attribute", index, release, zorb)]


@pytest.mark.parametrize(
    "test",
    [
        "is_transformers_available() and is_transformers_version_higher_or_equal('4.49')",
        "not is_transformers_version_lower('4.49')",
        "read(transformers.__version__) >= read('4.49')",
    ],
)
def test_a_version_test_in_a_callers_caller(index, test):
    zorb = package(
        index,
        FORWARD + "import transformers\nfrom packaging.version import parse as read\n"
        "from transformers_helpers import is_transformers_available\n"
        "def _apply():\n    LlamaAttention.forward = mine\ndef _older():\n    _apply()\n"
        f"def main():\n    if {test}:\n        pass\n    else:\n        _older()",
    )
    assert missing(index, "4.48.0", zorb) == [(3, "num_heads")]
    assert missing(index, "4.50.3", zorb) == []


@pytest.mark.parametrize("use", ["PATCHER = Patcher", "def patcher(self):\n        return Patcher()"])
def test_a_class_declares_the_last_release_for_its_patcher(index, use):
    patch = FORWARD + "class Patcher:\n    def __enter__(self):\n        LlamaAttention.forward = mine"
    export = (
        f"from zorb.patch import Patcher\nclass Export:\n    MAX_TRANSFORMERS_VERSION = '4.48.0'\n    {use}\n"
    )
    zorb = package(index, patch, export=export)
    assert missing(index, "4.48.0", zorb) == [(3, "num_heads")]
    assert missing(index, "4.50.3", zorb) == []
    unbounded = package(index, patch, export=f"{export}class Other:\n    {use}")
    assert missing(index, "4.50.3", unbounded) == [(3, "num_heads")]


def test_a_branch_that_the_functions_own_default_rules_out(index):
    body = """
        if not hasattr(self, "slices"):
            self.slices = 1
        if self.slices > 1:
            return self.num_key_value_heads
        return self.num_heads
    """
    assert missing(index, "4.48.0", replacing(index, ATTENTION, body)) == [(7, "num_heads")]


def test_a_read_that_always_runs_is_reported_before_one_in_a_branch(index):
    zorb = replacing(index, ATTENTION, "if odd():\n    print(self.num_heads)\nreturn self.num_heads")
    assert missing(index, "4.48.0", zorb) == [(5, "num_heads")]


def test_an_argument_that_is_converted_to_the_packages_own_class(index):
    text = f"""
        from transformers.cache_utils import Cache
        from {LLAMA} import LlamaModel
        class Own:
            @classmethod
            def from_cache(cls, cache):
                return cls()
        def mine(self, past: Cache = None, *args, **kwargs):
            if odd():
                past = CONVERTED
            return past.seen_tokens
        LlamaModel.forward = mine
    """
    assert found(index, "4.57.6", package(index, text.replace("CONVERTED", "Own.from_cache(past)"))) == []
    assert missing(index, "4.57.6", package(index, text.replace("CONVERTED", "past"))) == [
        (10, "seen_tokens")
    ]


def test_a_helper_that_also_copes_with_a_bad_version_is_what_its_name_says(index):
    helpers = """
        from packaging import version
        _transformers_version = look_up("transformers")
        def is_transformers_version_higher_or_equal(wanted):
            if is_odd(wanted):
                return False
            return _transformers_version >= version.parse(wanted)
    """
    patch = (
        FORWARD + "from zorb.helpers import is_transformers_version_higher_or_equal\n"
        "if not is_transformers_version_higher_or_equal('4.49'):\n    LlamaAttention.forward = mine"
    )
    zorb = package(index, patch, helpers=helpers)
    assert missing(index, "4.48.0", zorb) == [(3, "num_heads")]
    assert missing(index, "4.50.3", zorb) == []


def test_the_other_branch_of_a_version_helper(index):
    zorb = package(
        index,
        f"""
        from zorb.versions import at_least
        def apply():
            if at_least("4.53.0"):
                from {QWEN_VL} import Qwen2_5_VLAttention as Attention
            else:
                from {QWEN_VL} import Qwen2_5_VLFlashAttention2 as Attention
            Attention.forward = ring
        """,
        versions="""
        import importlib.metadata
        from packaging import version
        def at_least(wanted):
            return version.parse(importlib.metadata.version("transformers")) >= version.parse(wanted)
        """,
    )
    assert found(index, "4.52.4", zorb) == found(index, "4.53.0", zorb) == []
