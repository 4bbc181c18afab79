import pytest

from tests.scanner.snippets import texts

IMPORT = "from transformers.monkey_patching import apply_patches, register_patch_mapping\n"


@pytest.fixture
def swapped(scan):
    """The classes that a mapping swaps, each with its replacement."""

    def swapped(mapping):
        patches = scan(f"{IMPORT}class A: ...\nclass B: ...\nregister_patch_mapping({mapping})").patches
        return {(patch.target or "?").rpartition(".")[2]: patch.replacement for patch in patches}

    return swapped


def test_a_bare_class_name_is_placed_by_the_index(found):
    assert found(IMPORT + "register_patch_mapping({\n'^LlamaMLP$': Fast})") == ["4 L.LlamaMLP"]


def test_a_bare_name_also_swaps_the_classes_that_contain_it_where_they_exist(scan):
    patches = scan(IMPORT + "register_patch_mapping({'LlamaMLP': Fast})").patches
    assert {patch.target.rpartition(".")[2]: (patch.family, texts(patch)) for patch in patches} == {
        "LlamaMLP": ("llama", []),
        "DiffLlamaMLP": ("diffllama", ["modeling_diffllama.DiffLlamaMLP exists"]),
        "FlaxLlamaMLP": ("llama", ["modeling_flax_llama.FlaxLlamaMLP exists"]),
        "OpenLlamaMLP": ("open_llama", ["modeling_open_llama.OpenLlamaMLP exists"]),
    }


def test_a_pattern_swaps_each_class_that_it_is_found_in(swapped):
    assert swapped(r"{r'^Qwen\d(Moe)?MLP$': A}") == dict.fromkeys(
        ["Qwen2MLP", "Qwen2MoeMLP", "Qwen3MLP", "Qwen3MoeMLP"], "A"
    )


def test_an_exact_name_comes_first_and_then_the_earlier_pattern(swapped):
    assert swapped("{'^Qwen[23]MLP': A, 'Qwen3MLP': B}") == {"Qwen2MLP": "A", "Qwen3MLP": "B"}
    assert swapped("{'^Qwen2MLP': A, '^Qwen[23]MLP': B}") == {"Qwen2MLP": "A", "Qwen3MLP": "B"}


@pytest.mark.parametrize("key", [".*MLP", ".*", "NoSuchClass", "Llama(", "(.*)*x", ".*a.*.*.*.*.*.*.*!"])
def test_a_key_for_every_model_for_none_or_too_costly_to_try_stays_unresolved(found, key):
    assert found(IMPORT + f"register_patch_mapping(mapping={{{key!r}: Fast}})") == [
        "3 ?register_patch_mapping"
    ]


def test_a_mapping_that_is_applied_to_one_block_is_temporary(scan):
    (patch,) = scan(IMPORT + "def load():\n  with apply_patches({'Qwen3MLP': Fast}): build()").patches
    assert (patch.target.rpartition(".")[2], patch.temporary, patch.idiom) == (
        "Qwen3MLP",
        True,
        "patch-mapping",
    )


@pytest.mark.parametrize("arguments", ["", "None"])
def test_applying_what_is_registered_is_no_further_patch(found, arguments):
    assert found(IMPORT + f"with apply_patches({arguments}): build()") == []


def test_another_function_of_that_name_is_no_patch(found):
    assert found("from other import register_patch_mapping\nregister_patch_mapping({'LlamaMLP': Fast})") == []
