import pytest

from catalog.queries.pages.target_groups import pattern_of
from tests.factories import KERNELS, TUNER
from tests.pages import link, text


@pytest.mark.parametrize(
    ("family", "name", "pattern"),
    [
        ("llama", "LlamaAttention.forward", "*Attention.forward"),
        ("qwen3_moe", "Qwen3MoeSparseMoeBlock", "*SparseMoeBlock"),
        ("qwen2_5_vl", "Qwen2_5_VLAttention.forward", "*Attention.forward"),
        ("qwen2_5_vl", "Qwen2MLP", "*MLP"),
        ("llama", "apply_rotary_pos_emb", "*.apply_rotary_pos_emb"),
        ("llama", "LLAMA_ATTENTION_CLASSES[a.b]", "*.LLAMA_ATTENTION_CLASSES[a.b]"),
        ("qwen2_vl", "VisionAttention.forward", "*.VisionAttention.forward"),
    ],
)
def test_a_pattern_leaves_out_the_module_and_the_family(family, name, pattern):
    target = f"transformers.models.{family}.modeling_{family}.{name}"
    assert pattern_of(target, family, {"qwen2", "qwen3", "llama"}) == pattern


def test_targets_group_across_families(client, sample):
    listed = text(client, "/targets/?group=families")
    assert "*ForCausalLM.forward Kernels tuner 1 2 2 *MLP Kernels 2 1 2" in listed
    assert "from_pretrained" not in listed
    page = link(client, "/targets/?group=families", "*ForCausalLM.forward")
    assert link(client, "/targets/?q=*ForCausalLM.forward", "*ForCausalLM.forward") == page
    assert "2 projects Kernels 1 tuner 1 2 patches" in text(client, page)
    assert "1 patch of tuner" in text(client, f"{page}?repository={TUNER}")


def test_filters_choose_whole_groups_in_the_order_asked_for(client, sample):
    def patterns(query):
        page = client.get(f"/targets/?group=families&{query}").context["listing"].page
        return [(each.pattern, each.patch_count) for each in page]

    assert patterns("q=qwen&sort=-name") == [("*RMSNorm", 2), ("*MLP", 2)]
    assert patterns(f"repository={KERNELS}&sort=-patches")[0] == ("*LayerNorm", 1)


@pytest.mark.parametrize(
    ("path", "status"),
    [("/targets/?group=x", 400), ("/targets/*Nothing/", 404), (f"/targets/*MLP/?repository={TUNER}", 404)],
)
def test_an_unknown_group_is_refused(client, sample, path, status):
    assert client.get(path).status_code == status
