"""A pasted crash is diagnosed first, and a question is taken as it is asked."""

import html
import re
import threading

import pytest
from django.http import HttpResponse

from catalog.domain import limits
from catalog.middleware.turns import take_turns
from tests.audit.harness import LLAMA
from tests.audit.stocked import GATE, TRACEBACK, save, stock

STACK = "zorb-kernels==1.0\ntransformers==4.50.0\n"
SITE = 'Traceback (most recent call last):\n  File "/env/site-packages/{}", line 9, in run\n{}\n'


@pytest.fixture(autouse=True)
def catalog(db, index):
    stock(index)


def ask(client, text, **fields):
    return client.post("/api/v1/audit/", {"text": text, **fields}, content_type="application/json").json()


def paste(client, text, address="/audit/", **fields):
    return client.post(address, {"text": text, **fields}, follow=True)


def test_a_crash_is_told_by_its_line_the_upstream_change_and_the_mending_release(client):
    found = ask(client, TRACEBACK + STACK)
    assert (found["diagnosis"]["package"], found["diagnosis"]["version"]) == ("zorb-kernels", "1.0")
    assert found["verdict"].startswith("This error comes from zorb-kernels 1.0, at zorb/patch.py:3.")
    assert found["diagnosis"]["text"].endswith("came with transformers 4.48.0. zorb-kernels 2.0 mends it.")
    assert [way["pins"] for way in found["advice"]] == [["zorb-kernels==2.0"], ["transformers==4.47.1"]]
    assert html.escape(found["diagnosis"]["text"][:60]) in client.get(found["link"]).text


def test_a_stack_without_a_crash_has_no_diagnosis(client):
    assert ask(client, STACK)["diagnosis"] is None


def test_an_unknown_cause_is_said_to_be_unknown(client):
    found = ask(client, SITE.format("zorb/secret.py", "KeyError: 'x'") + "zorb-kernels==2.0")
    assert found["verdict"].startswith("The cause of this error is not known.")
    assert found["diagnosis"]["package"] == "zorb-kernels" and "secret" not in found["link"]


def test_a_call_of_a_replacement_needs_no_frame_in_its_package(client):
    error = "TypeError: batches() takes 3 positional arguments but 4 were given"
    found = ask(client, SITE.format("transformers/trainer.py", error) + "quill==0.3\ntransformers==4.50.0")
    assert found["diagnosis"]["package"] == "quill" and "quill 0.3, at" in found["verdict"]


def test_a_package_is_not_blamed_for_an_import_in_other_code(client):
    error = f"ImportError: cannot import name 'LlamaFlashAttention2' from '{LLAMA}'"
    found = ask(client, SITE.format("heron/model.py", error) + STACK)
    assert found["diagnosis"]["package"] is None and "4.48.0 dropped" in found["verdict"]


def test_a_keyword_that_upstream_dropped_is_blamed_on_no_project(client, index):
    save(
        index,
        "heron",
        "1.0",
        "import transformers\nclass Trainer:\n def __init__(self): ...\ntransformers.Trainer = Trainer",
        "heron",
    )
    found = ask(client, "TypeError: Trainer.__init__() got an unexpected keyword argument 'tokenizer'")
    assert found["diagnosis"]["package"] is None
    assert found["verdict"].startswith("transformers 5.0.0 dropped the keyword tokenizer")


def test_a_generated_folder_belongs_to_its_project(client, index):
    save(index, "unsloth", "1.0", GATE, "unsloth", owner="unslothai")
    text = "File \"/job/unsloth_compiled_cache/Trainer.py\", line 2\nNameError: name 'x' is not defined"
    assert ask(client, text)["diagnosis"]["package"] == "unsloth"


def test_a_frame_in_a_shared_namespace_goes_by_its_path(client, index):
    for name in ("left", "right"):
        save(index, name, "1.0", GATE, "space", path=f"space/exporters/{name}/patch.py")
    blamed = [
        ask(client, SITE.format(f"space/exporters/{folder}/x.py", "KeyError: 1") + "left==1.0")["diagnosis"]
        for folder in ("right", "other")
    ]
    assert [each["package"] for each in blamed] == ["right", None]


def test_a_link_shows_no_path_that_the_scan_lacks(client):
    page = client.get("/audit/?pin=zorb-kernels==1.0&raised=KeyError&at=zorb-kernels:visit/evil.py:3").text
    assert "runs through zorb-kernels 1.0." in page


def test_each_way_out_opens_a_page_with_its_count(client):
    page = paste(client, STACK).text
    links = re.findall(r'<a href="([^"]+)">Audit that', page)
    assert len(links) == 2 and "<code>pip install zorb-kernels==2.0</code>" in page
    assert all("<b>No known" in client.get(html.unescape(link)).text for link in links)


@pytest.mark.parametrize(
    "text", ["quill zorb-kernels", "pip install -U quill zorb_kernels", "Can I use quill with zorb-kernels?"]
)
def test_names_alone_are_recognised_and_their_link_keeps_what_was_assumed(client, index, text):
    link = ask(client, text)["link"]
    save(index, "zorb-kernels", "3.0", GATE, "zorb")
    found = client.get(link).context["answer"]
    assert {each.name: each.checked_as for each in found.patching} == {"quill": "0.3", "zorb-kernels": "2.0"}
    assert "Features overlap: " in found.verdict and any("assumed 2.0" in each for each in found.remarks)


def test_a_git_tag_is_that_version(client):
    found = ask(
        client, "quill==0.3\ntransformers @ git+https://github.com/huggingface/transformers.git@v4.49.0"
    )
    assert found["packages"][0]["checked_as"] == "4.49.0"


def test_asking_again_keeps_guesses_and_the_error_until_the_text_is_replaced(client):
    first = paste(client, TRACEBACK)
    again = paste(client, first.context["text"], first.context["action"]).context["answer"]
    assert again.question.guessed == first.context["answer"].question.guessed and again.diagnosis.is_found
    replaced = paste(client, "quill==0.3", first.context["action"]).context["answer"]
    assert replaced.diagnosis is None and not replaced.question.guessed


def test_a_mistyped_model_keeps_the_paste(client):
    response = paste(client, STACK + "<b>mine", architecture="Lamma-?")
    assert response.status_code == 400 and "no-store" in response["Cache-Control"]
    assert STACK + "&lt;b&gt;mine</textarea>" in response.text and 'value="Lamma-?"' in response.text


def test_the_work_and_the_page_of_one_audit_are_bounded(client, monkeypatch):
    monkeypatch.setattr(limits, "AUDITED_RELEASES", 1)
    monkeypatch.setattr(limits, "AUDITED_COMBINATIONS", 1)
    monkeypatch.setattr(limits, "SHOWN_FINDINGS", 1)
    page = paste(client, STACK + "quill==0.3\ntransformers==4.51.3").text
    for text in ("Not checked: quill 0.3.", "Not checked: 1 more combination.", "1 more are not shown"):
        assert text in page


def test_audits_leave_threads_for_other_pages(rf, monkeypatch):
    monkeypatch.setattr(limits, "AUDITS_AT_ONCE", 1)
    started, may_end = threading.Event(), threading.Event()

    def respond(request):
        if request.path == "/audit/":
            started.set()
            may_end.wait(30)
        return HttpResponse()

    site = take_turns(respond)
    first = threading.Thread(target=site, args=[rf.get("/audit/?pin=quill")])
    first.start()
    started.wait(30)
    statuses = [site(rf.get(address)).status_code for address in ("/audit/?pin=quill", "/patches/")]
    may_end.set()
    first.join()
    assert statuses == [503, 200] and site(rf.get("/audit/?pin=quill")).status_code == 200


def test_a_grid_has_a_column_for_an_exact_pin(client, index):
    save(index, "heron", "1.0", GATE, "heron", declares="==4.50.1")
    assert '<td class="clean"><a href="/audit/?pin=heron==1.0&amp;pin=transformers==4.50.1"' in (
        client.get("/repositories/acme/heron/grid/").text
    )
