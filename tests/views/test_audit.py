import html
import json
import logging
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.domain import limits
from catalog.models import Patch
from tests.audit.harness import LLAMA
from tests.audit.stocked import BATCHES, FLASH_CLASS, GATE, TRACEBACK, save, stock
from tests.factories import curate

TRAINER_METHODS = ("train", "log", "evaluate", "predict", "save_model", "compute_loss", "training_step")
STACK = "zorb_kernels==1.0\ntransformers==4.50.0\nprivate-tool==3.1\n"


@pytest.fixture(autouse=True)
def catalog(db, index):
    stock(index)


def paste(client, text, address="/audit/", **fields):
    return client.post(address, {"text": text, **fields}, follow=True)


def test_a_paste_leads_to_a_link_with_only_what_was_recognised(client):
    response = paste(client, STACK)
    link = "/audit/?pin=zorb-kernels==1.0&pin=transformers==4.50.0&unknown_packages=1"
    assert response.redirect_chain == [(link, 303)]
    for text in (
        "2 errors with transformers 4.50.0.",
        "pip install transformers==4.47.1",
        "1 other package that",
    ):
        assert text in response.text
    assert "zorb-kernels 2.0 mends it." in response.text
    assert "patchatlas audit transformers==4.50.0 zorb-kernels==1.0" in response.text


def test_a_paste_is_not_stored_logged_or_shown(client, caplog):
    caplog.set_level(logging.DEBUG)
    with CaptureQueriesContext(connection) as queries:
        response = paste(client, TRACEBACK + "TypeError: hf_SECRET() got an unexpected keyword argument 'x'")
    assert all(query["sql"].startswith(("SELECT", "SET ", "DECLARE ")) for query in queries)
    assert not response.cookies
    for place in (response.text, str(response.redirect_chain), caplog.text):
        assert "SECRET" not in place and "/home/ann" not in place


def test_a_traceback_alone_is_traced_to_the_release_whose_line_fits(client):
    found = paste(client, TRACEBACK).context["answer"]
    assert list(map(str, found.question.guessed)) == ["zorb-kernels==1.0", "transformers==4.48.0"]
    assert {finding.cause for finding in found.culprits} == {FLASH_CLASS}
    assert "so that was assumed" in found.remarks[0]


def test_an_error_line_shows_the_names_history_and_who_patches_it(client):
    response = paste(client, f"cannot import name ‘LlamaFlashAttention2’ from ‘{LLAMA}’")
    assert "4.34.0 to 4.47.1" in response.text and "/repositories/acme/zorb-kernels/" in response.text
    assert "pip freeze" in response.text


def test_a_type_error_finds_the_replacements_that_can_raise_it(client):
    [found] = (
        paste(client, "ring() got an unexpected keyword argument 'cache_position'")
        .context["answer"]
        .explanations
    )
    assert [(each.patch.repository_id, each.release_range) for each in found.suspects] == [
        ("acme/zorb-kernels", "1.0 to 1.1")
    ]


def test_versions_added_on_the_result_answer_its_error(client):
    first = paste(client, "TypeError: batches() takes 3 positional arguments but 4 were given")
    second = paste(client, "quill==0.3\ntransformers==4.50.0", first.redirect_chain[0][0])
    assert [each.kind for each in second.context["answer"].culprits] == ["signature"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("TypeError: Heron.ring() got an unexpected keyword argument 'side'", "No known patch"),
        (STACK + "NameError: name 'heron' is not defined", "The cause of this error is not known."),
        (" ".join(f"Trainer.{name}" for name in TRAINER_METHODS), "Only the first 6 known names"),
        ("- `transformers` version: 4.52.0.dev0", "It lies between 4.51.3 and 4.52.0"),
        (
            "zorb-kernels 1.1.1.dev0\ntransformers 4.47.1",
            "is no release, so the nearest indexed release, 1.1,",
        ),
        ("zorb-kernels>=1,<2\ntransformers<4.48", "is a range: assumed 1.1"),
        ("zorb-kernels==2.0\nquill==0.3\ntransformers==4.49.0", "is written by more than one package"),
        ("quill==0.3\ntransformers==5.0.0", "outside the declared range of quill 0.3"),
        (json.dumps({"architectures": ["LlamaForCausalLM"]}), "llama is patched by 2 projects"),
        (json.dumps({"architectures": ["HeronLM"], "model_type": "heron"}), "only patches on shared code"),
    ],
)
def test_each_kind_of_paste_gets_its_answer(client, text, answer):
    assert answer in paste(client, text).text


def test_both_versions_in_a_lock_file_are_checked(client):
    locked = [("zorb-kernels", "1.0"), ("transformers", "4.47.1"), ("transformers", "4.48.0")]
    text = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in locked)
    reports = paste(client, text).context["answer"].reports
    assert [any(each.kind == "missing-import" for each in report.findings) for report in reports] == [
        False,
        True,
    ]


def test_an_audit_can_be_narrowed_to_an_architecture(client):
    assert "No known problem" in paste(client, STACK, architecture="GemmaForCausalLM").text
    assert "2 errors" in paste(client, STACK, architecture="llama").text


@pytest.mark.parametrize("query", ["pin=<b>", "pin=a%00==1", "architecture=<b>", "error=<b>", "guess=="])
def test_a_bad_link_is_explained_as_text(client, query):
    response = client.get(f"/audit/?{query}")
    assert response.status_code == 400
    assert 'role="alert"' in response.text and "&#x27;<b>" not in response.text


@pytest.mark.parametrize("size", [limits.PASTE_BYTES + 1, limits.PASTE_REQUEST_BYTES + 1])
def test_the_size_limit_is_stated_and_held(client, size):
    assert "Up to 2 MB" in client.get("/audit/").text
    response = paste(client, "x" * size)
    assert response.status_code == 413 and "up to 2 MB" in response.text


def test_text_with_nothing_in_it_says_so(client):
    response = paste(client, "it does not work")
    assert response.status_code == 400 and "No package, version, model or error" in response.text


def test_every_link_in_a_result_leads_to_a_page(client, index):
    save(index, "heron", "1.0", GATE + "from transformers import NoSuchName", "heron")
    page = paste(client, f"heron==1.0\nquill==0.3\n{STACK}").text
    links = set(re.findall(r'href="(/(?:targets|audit|repositories)/[^"]+)"', page))
    assert "NoSuchName" in page and len(links) > 5
    assert [link for link in links if client.get(html.unescape(link)).status_code != 200] == []


def test_a_hidden_patch_leaves_the_audit_at_once(client):
    stack = "quill==0.3\ntransformers==4.50.0"
    assert "1 error" in paste(client, stack).text
    curate(Patch.objects.get(replacement="batches").id, hidden=True)
    assert "No known problem" in paste(client, stack).text


def test_each_cell_of_the_grid_links_to_its_audit(client):
    page = client.get("/repositories/acme/quill/grid/").text
    cell = '<td class="{}"><a href="/audit/?pin=quill==0.3&amp;pin=transformers=={}"'
    for style, release in (("clean", "4.49.0"), ("error", "4.50.3"), ("outside", "5.0.0")):
        assert cell.format(style, release) in page
    assert "/repositories/acme/quill/grid/" in client.get("/repositories/acme/quill/").text
    assert client.get("/repositories/acme/none/grid/").status_code == 404


def test_the_comparison_shows_a_swapped_class_whose_method_another_patches(client, index):
    save(index, "heron", "1.0", f"{BATCHES}import {LLAMA} as m\nm.LlamaMLP.forward = gate", "heron")
    response = client.get("/compare/?repository=acme/heron&repository=acme/quill")
    assert [(each.name.rpartition(".")[2], each.is_swap) for each in response.context["page"]] == [
        ("LlamaMLP", True),
        ("get_batch_samples", False),
    ]
    assert "swaps it" in response.text and "<code>.forward</code>" in response.text


def test_a_stack_of_several_projects_links_to_their_comparison(client):
    link = 'href="/compare/?repository=acme/quill&amp;repository=acme/zorb-kernels"'
    assert link in paste(client, f"quill==0.3\n{STACK}").text
    assert "Where they overlap" not in paste(client, STACK).text
