"""The list and the API choose patches in memory, and the exports in SQL. They must agree."""

from urllib.parse import urlencode

import pytest
from django.http import QueryDict
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog.queries.filters.patches import PatchFilter
from catalog.queries.pages.matrix import matrix
from catalog.queries.search import columns
from catalog.queries.search.selection import Selection
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    TUNER,
    commit,
    curate,
    feature,
    load_features,
    load_json,
    patch,
    save,
    scanned,
)

WORDS = [
    *(
        "llama",
        "LlamaMLP",
        "mlp",
        "forward",
        "rms_norm",
        "patch.py",
        "kernels/",
        "T5",
        "a",
        ".",
        "%",
        "_",
        "\\",
    ),
    *(
        "éMILE",
        "模型",
        "transformers",
        "transformers.LlamaForCausalLM.forward",
        "()",
        "nothing",
        "models.llama",
        "hooks.py",
        "/",
        "src",
        "gate",
        "use_swiglu",
    ),
]
VALUES = {
    "repository": [KERNELS, TUNER.upper()],
    "architecture": ["LlamaForCausalLM", "OrionForCausalLM"],
    "model": ["Qwen/Qwen3-30B-A3B", "t5", "OrionForCausalLM", "orion"],
    "family": ["llama", "t5", "bert", "none"],
    "library": ["transformers", "torch", "none"],
    "component": ["mlp", "norm", "other"],
    "role": ["patch", "restore", "inert"],
    "scope": ["process", "instance"],
    "evidence": ["listed", "scanned"],
    "state": ["current", "removed"],
    "upstream": ["present", "removed", "unknown"],
    "target": [f"{LLAMA}.LlamaMLP", "transformers.LlamaForCausalLM.forward", "none"],
    "path": [PATH, "kernels/patch.py", "tuner/hooks.py"],
    "feature": ["kernels-fast-mlp", "none"],
    "purpose": ["speed", "memory", "none"],
    "hardware": ["npu", "none"],
    "trigger": ["option", "unused", "none"],
}
some_filters = st.lists(
    st.sampled_from([(name, value) for name, values in VALUES.items() for value in values]), max_size=4
)
orders = st.sampled_from(["", "", "", *(sign + name for name in PatchFilter.orders for sign in ("", "-"))])


@pytest.fixture
def varied(sample):
    load_json([f"{TUNER}:a.py: Émile.forward = 模型", "a/a:a.py: modeling_llama.LlamaMLPBlock = llama"])
    load_json([f"b/b:b.py: LlamaModel.filler{number} = f" for number in range(160)])  # makes other names rare
    save(commit(1, scanned(), scanned("LlamaMLP.forward", line=20), scanned("LlamaModel", line=30)))
    save(commit(2, scanned(), scanned("LlamaMLP.forward", line=20)))
    curate(patch("original_forward").id, hidden=True)
    curate(patch("tuned_forward").id, families=["t5", "llama"])
    load_features(feature(), feature("kernels-norm", trigger="unused", rules=[{"target": "*Norm"}]))
    Selection(PatchFilter(QueryDict("q=llama&sort=common")))[
        :
    ]  # so that what follows amends what is in memory
    curate("kernels-fast-mlp", "feature", hardware="npu", purpose="memory", summary="Reworded.")
    curate(patch("original_forward").id, hidden=False)
    curate(patch("fused_forward").id, families=["bert", "t5"])
    curate(patch("Qwen2MLP").id, hidden=True)
    curate(patch("LlamaRMSNorm").id, target="torch.nn.LayerNorm", role="inert", note="Nothing for llama")
    curate(patch("setattr").id, family="bert", scope="instance")
    curate(patch("T5LayerNorm").id, architectures=["OrionForCausalLM"])


@settings(
    max_examples=200, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(words=st.lists(st.sampled_from(WORDS), max_size=2), chosen=some_filters, order=orders)
def test_memory_and_sql_give_the_same_rows_in_the_same_order(varied, words, chosen, order):
    filters = PatchFilter(QueryDict(urlencode([("q", " ".join(words)), ("sort", order), *chosen])))
    assert filters.problems() == {}
    assert Selection(filters)[:] == list(filters.rows.values_list("id", flat=True))


def test_an_edit_is_counted_without_reading_every_patch_again(sample, monkeypatch):
    def selected(query):
        return Selection(PatchFilter(QueryDict(query)))

    assert len(selected("q=surprising")) == 0
    monkeypatch.setattr(columns, "_in_order", None)
    curate(patch("LlamaMLP").id, family="bert", note="Surprising")
    curate(patch("T5LayerNorm").id, hidden=True)
    assert selected("q=surprising")[:] == [patch("LlamaMLP").id]
    assert selected("repository=acme/kernels").facet("family") == {
        "llama": 2,
        "bert": 1,
        "qwen2_5_vl": 1,
        "qwen3_moe": 1,
    }
    assert matrix(selected("family=bert")).rows == [("bert", [1])]


def test_an_edit_that_moves_a_patch_changes_the_order(sample):
    first, *rest = Selection(PatchFilter(QueryDict(f"path={PATH}")))[:]
    curate(first, line=99)
    assert Selection(PatchFilter(QueryDict(f"path={PATH}")))[:] == [*rest, first]


def test_an_empty_catalog_selects_nothing(db):
    selection = Selection(PatchFilter(QueryDict("role=patch&sort=target")))
    assert (selection[:], selection.facet("role")) == ([], {})
