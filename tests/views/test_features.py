"""Pages say what a patch is for, where it applies and how to switch it."""

import pytest

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import Option
from catalog.domain.vocabulary import OptionKind
from catalog.queries.search.selection import table_rows
from tests.factories import KERNELS, PATH, commit, curate, feature, load_features, patch, save, scanned, wheel
from tests.featured import FAST_MLP, load_featured
from tests.pages import link, text

MODEL = "/architectures/LlamaForCausalLM/"
FEATURE = f"/features/{FAST_MLP}/"
BLOB = f"https://github.com/{KERNELS}/blob/{1:040x}"


@pytest.fixture(autouse=True)
def catalog(sample):
    load_featured()


@pytest.mark.parametrize("page", [MODEL, "/families/llama/"])
@pytest.mark.parametrize(
    ("query", "words"),
    [
        (
            "",
            "2 projects patch it on any hardware, and 3 more only on Ascend or Gaudi, or for export. "
            "1 more has only unused code for it. That is 9 patches in all.",
        ),
        ("?hardware=npu", "With these filters, 1 project patches it, only on Ascend."),
        ("?hardware=none&purpose=speed", "1 project patches it. 1 more has only unused code for it."),
        ("?purpose=fix", "No known patch of it passes these filters."),
    ],
)
def test_a_models_first_sentence_counts_each_setting_apart(client, page, query, words):
    assert words in text(client, page + query)


def test_a_model_leads_with_projects_and_their_features(client):
    shown = text(client, MODEL)
    assert (
        f"Kernels Quick kernels. {PATH}:10 Fast feed-forward speed on by default mlp 1 patch "
        "Fuses the gate into one kernel. Which releases of transformers? "
        "Turn off: apply_to_llama(use_swiglu=False) Patches without a feature"
    ) in shown
    assert "Only on Ascend 1 project ascend ascend/mlp.py:21 Ascend MLP" in shown
    assert "Overlaps tuner" in shown
    assert "Ascend MLP" not in text(client, f"{MODEL}?hardware=none")
    assert "Unknown value 'gpu'" in text(client, f"{MODEL}?hardware=gpu", 400)


def test_a_line_to_copy_says_when_it_is_another_models(client):
    assert "Turn off, as for another model: apply_to_gemma(" in text(client, "/families/qwen2_5_vl/")


def test_a_models_own_default_beats_the_features(client):
    target = "transformers.models.gemma.modeling_gemma.GemmaMLP"
    options = (Option("use_swiglu", OptionKind.ARGUMENT, "False"),)
    save(commit(2, scanned(), scanned("GemmaMLP", target=target, line=40, options=options)))
    for page in ("/families/gemma/", patch("GemmaMLP").get_absolute_url()):
        assert "Fast feed-forward speed off by default here" in text(client, page)
    assert "Fast feed-forward speed on by default" in text(client, MODEL)


def test_a_feature_shows_as_through_only_where_the_other_project_patches(client):
    through = "not counted These turn on a project"
    assert "Through Kernels tuner: Borrowed kernels speed off by default" in text(client, "/families/t5/")
    assert "1 project patches it" in text(client, "/families/t5/")
    assert through in text(client, MODEL)
    assert through not in text(client, f"{MODEL}?purpose=export")
    save(commit(1, scanned(target="transformers.models.bert.modeling_bert.BertModel")), "other/bert")
    assert through not in text(client, "/families/bert/")


def test_a_features_page_says_what_how_which_and_where(client):
    shown = text(client, FEATURE)
    for words in (
        "Fast feed-forward speed on by default model-written Fuses the gate into one kernel.",
        "It is on by default. Turn off, for instance apply_to_gemma(use_swiglu=False)",
        "Which models 2 families llama qwen2_5_vl",
        "exporter: Traced MLP",
        "ascend: Ascend MLP",
        "Its patches All 2",
    ):
        assert words in shown
    assert "Old MLP" not in shown
    assert link(client, FEATURE, f"{PATH}:3") == f"{BLOB}/{PATH}#L3"


def test_a_text_is_marked_until_it_is_verified(client):
    curate(FAST_MLP, "feature", verified=True)
    shown = text(client, FEATURE)
    assert "on by default verified" in shown
    assert "model-written" not in shown
    assert "Quick kernels. model-written" in text(client, f"/repositories/{KERNELS}/")
    curate(KERNELS, "repository", description_verified=True)
    assert "Quick kernels. Source" in text(client, f"/repositories/{KERNELS}/")


def test_a_hidden_feature_is_nowhere(client):
    pages = [
        "/",
        "/features/",
        "/patches/?q=swiglu",
        MODEL,
        f"/repositories/{KERNELS}/",
        "/sitemap-features.xml",
    ]
    assert [page for page in pages if FAST_MLP not in client.get(page).text] == []
    curate(FAST_MLP, "feature", hidden=True)
    assert [page for page in pages if FAST_MLP in client.get(page).text] == []
    assert client.get(FEATURE).status_code == 404


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/features/?hardware=npu", "1 feature hardware: only Ascend"),
        ("/features/?q=swiglu", "1 feature"),
        ("/features/tuner-kernels/", "It turns on the patches of Kernels"),
        ("/patches/?q=enable_borrowing", "Feature tuner: Borrowed kernels Turn on: enable_borrowing: true"),
        ("/patches/?q=gate", "All 5 features that match"),
        ("/patches/?trigger=unused", "= attic_mlp Old MLP speed unused code"),
        (f"/patches/?feature={FAST_MLP}", "feature: Fast feed-forward"),
        (f"/repositories/{KERNELS}/", "Speed Fast feed-forward speed on by default 2 families 2 patches"),
        (f"/repositories/{KERNELS}/", "Other projects that turn it on tuner: Borrowed kernels"),
        ("/repositories/", f"{KERNELS} Quick kernels."),
        ("/", "Architecture Projects Features LlamaForCausalLM 6 4"),
    ],
)
def test_lists_and_searches_show_features(client, path, words):
    assert words in text(client, path).replace(
        "ArchitectureProjectsFeatures", "Architecture Projects Features"
    )


def test_patches_open_on_the_common_ones_unless_a_search_or_an_order_is_given(client):
    def rows(query):
        return table_rows(client.get(f"/patches/?{query}").context["patch_ids"])

    common = rows("")
    assert (common[0].feature_id, common[-1].feature_id) == (FAST_MLP, "attic-mlp")
    assert rows("sort=-repository")[0].repository_id == "orbit/tuner"
    assert "sort" not in link(client, "/patches/?q=mlp", "JSON")


def test_a_patch_opens_with_its_feature_and_links_into_one_snapshot(client):
    page = patch("LlamaMLP = FastMLP").get_absolute_url()
    shown = text(client, page)
    assert "Part of Fast feed-forward speed on by default model-written" in shown
    assert "Turn off apply_to_llama(use_swiglu=False)" in shown
    assert "Read in commit 0000000000" in shown
    assert link(client, page, "src/kernels/mlp.py:7") == f"{BLOB}/src/kernels/mlp.py#L7"


def test_a_patch_without_a_feature_opens_with_what_was_derived(client):
    [row] = client.get("/api/v1/patches/?hardware=hpu").json()["results"]
    shown = text(client, f"/patches/{row['id']}/")
    for words in (
        "Trigger An option decides. Hardware Only on Gaudi. Entry points adapt",
        "GAUDI_FAST environment, default '0'",
        "The project's examples",
    ):
        assert words in shown


def test_a_link_that_reaches_no_line_says_what_it_opens(client):
    conditions = (Condition(Kind.OPTION, "fast"), Condition(Kind.UNKNOWN))
    save(wheel("1.0", scanned("LlamaModel", path="kernels/new.py", conditions=conditions), day=2))
    page = patch("LlamaModel").get_absolute_url()
    shown = text(client, page)
    assert "Read in release 1.0" in shown
    assert "kernels/new.py:10, open the repository" in shown
    assert "fast is on 1 other test that only the source explains" in shown
    assert "new.py:10 repository" in text(client, "/patches/?q=new.py")


def test_a_features_texts_stay_text(client):
    markup = "<img src=x>"
    said = dict.fromkeys(("title", "summary", "usage"), markup)
    load_features(feature(**said, switches=[{"name": markup, "value": markup}]))
    pages = [
        FEATURE,
        MODEL,
        "/",
        "/features/",
        f"/patches/?repository={KERNELS}&q=img",
        f"/repositories/{KERNELS}/",
    ]
    for page in [*pages, patch("LlamaMLP = FastMLP").get_absolute_url()]:
        assert markup in text(client, page)
        assert markup not in client.get(page).text
