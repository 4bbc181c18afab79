import pytest

from catalog.domain.usage import fitted_usage


@pytest.mark.parametrize(
    ("spelt", "fitted"),
    [
        (["rope", "apply_to_qwen3_moe"], "fast.apply_to_qwen3_moe(rope=False)"),
        (["apply_to_llama", "fast.apply_to_qwen3_moe"], "fast.apply_to_qwen3_moe(rope=False)"),
        (["apply_to_qwen"], "fast.apply_to_qwen(rope=False)"),
        (["apply_to_llama", "apply_to_mistral"], "fast.apply_to_llama(rope=False)"),
        (["apply_to_gemma", "apply_to_mistral"], None),
        (["rope"], None),
    ],
)
def test_a_line_names_the_models_own_function_or_is_not_known(spelt, fitted):
    switches = ["rope", "fast.apply_to_*"]
    assert fitted_usage("fast.apply_to_llama(rope=False)", switches, spelt, "qwen3_moe") == fitted


def test_a_line_without_a_series_serves_every_model():
    assert fitted_usage("packing: true", ["packing", "apply_to_*"], [], "llama") == "packing: true"
