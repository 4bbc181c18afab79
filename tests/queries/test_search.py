from urllib.parse import urlencode

import pytest
from django.http import QueryDict

from catalog.queries.filters.lists import FeatureFilter
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.search import matching, suggestions
from catalog.queries.search.columns import FACETS
from catalog.queries.search.selection import Selection
from tests.factories import KERNELS, ROWS, TUNER, curate, feature, load_features, load_json

pytestmark = pytest.mark.usefixtures("sample")


def filters(**parameters):
    return PatchFilter(QueryDict(urlencode(parameters, doseq=True)))


def found(query):
    return [each.written.removeprefix("modeling_") for each in filters(q=query, role="patch").rows]


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("rmsnorm", ["llama.LlamaRMSNorm", "qwen3_moe.Qwen3MoeRMSNorm"]),
        ("rms_norm LLAMA", ["llama.LlamaRMSNorm"]),
        ("T5", ["t5.T5LayerNorm"]),
        ("qwen2.5-vl", ["qwen2_5_vl.Qwen2MLP"]),
        ("Attention2.forward", ["LlamaFlashAttention2.forward"]),
        ("`PreTrainedModel.from_pretrained()`", ["PreTrainedModel.from_pretrained"]),
        ("transformers.PreTrainedModel.from_pretrained", ["PreTrainedModel.from_pretrained"]),
        ("tuner CausalLM", ["LlamaForCausalLM.forward"]),
        ("%", []),
        ("_", []),
        ('llama" OR "t5', []),
    ],
)
def test_search_finds_parts_of_names(query, written):
    assert found(query) == written


def test_letters_beyond_ascii_match_in_any_case():
    load_json([f"{KERNELS}:a.py: Émile.forward = f"])
    assert found("éMILE") == ["Émile.forward"]


def test_the_exact_name_comes_first():
    load_json(["a/a:a.py: modeling_llama.LlamaMLPBlock = A", "a/a:a.py: LlamaMLP.forward = f"])
    assert found("llamamlp") == ["llama.LlamaMLP", "LlamaMLP.forward", "llama.LlamaMLPBlock"]


def test_architectures_and_repositories_are_offered():
    assert [each.name for each in suggestions.suggested_architectures("llamaforcausallm")] == [
        "LlamaForCausalLM"
    ]
    assert suggestions.suggested_architectures("qwen2.5-vl")[0].name == "Qwen2_5_VLForConditionalGeneration"
    assert suggestions.suggested_architectures("qwen3 moe experts")[0].name == "Qwen3MoeForCausalLM"
    assert [each.name for each in suggestions.suggested_repositories("kernels llama")] == [KERNELS]


@pytest.mark.parametrize(
    ("query", "spelling"),
    [
        ("LlamaRMSNrom", "LlamaRMSNorm"),
        ("kernles rmsnrom", "Kernels RMSNorm"),
        ("zzzqqq", None),
        ("llama", None),
    ],
)
def test_a_spelling_is_suggested_only_when_one_is_near(query, spelling):
    assert matching.suggest_spelling(query) == spelling


@pytest.mark.parametrize(
    "chosen", [{}, {"family": ["llama", "none"], "repository": [TUNER]}, {"q": "forward", "role": ["patch"]}]
)
def test_each_facet_count_is_what_choosing_that_value_would_give(chosen):
    selection = Selection(filters(**chosen))
    for name in FACETS:
        assert selection.facet(name).total() == filters(**chosen | {name: []}).rows.count()
        for value, count in selection.facet(name).items():
            assert filters(**chosen | {name: [value]}).rows.count() == count


@pytest.mark.parametrize("order", ["family", "-family"])
def test_rows_without_a_family_sort_last_either_way(order):
    families = [each.family_id for each in filters(sort=order).rows]
    named = sorted(filter(None, families), reverse=order.startswith("-"))
    assert families == named + [None] * (len(ROWS) - len(named))


@pytest.fixture
def features(sample):
    load_features(
        feature(),
        feature("kernels-norm", title="Norm", summary="Unlike the gate.", rules=[{"target": "*Norm"}]),
        feature("kernels-gate", title="Gate", switches=[], rules=[{"target": "*.forward"}]),
        feature("kernels-hidden", title="Hidden gate", rules=[{"target": "*Nothing"}]),
    )
    curate("kernels-hidden", "feature", hidden=True)


@pytest.mark.parametrize(
    "query", ["gate", "acme/kernels", "FUSES one", "use-swiglu", "kernel.", "hidden", "?"]
)
def test_the_suggested_features_are_those_that_their_list_finds(features, query):
    listed = FeatureFilter(QueryDict(urlencode({"q": query}))).rows
    assert set(suggestions.suggested_features(query)) == set(listed)


def test_a_feature_whose_title_holds_the_search_is_suggested_first(features):
    assert suggestions.suggested_features("gat")[0].id == "kernels-gate"
