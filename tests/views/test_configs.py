"""Training configs, and the strips of features, on a small project with three features."""

import html
import json
import re

import pytest

from catalog.formats.pastes.settings import read_settings
from tests.audit.harness import LLAMA
from tests.audit.stocked import GATE, save
from tests.factories import load_text

CODE = f"""
def pack():
    from {LLAMA} import LlamaFlashAttention2
    LlamaFlashAttention2.forward = ring
def rope():
    import {LLAMA} as m
    m.LlamaSdpaAttention = Rope
def norm():
    import {LLAMA} as m
    m.LlamaRMSNorm = Norm
"""
SWITCHES = {
    "pack": [{"name": "sample_packing"}, {"name": "flatten", "instead": True}],
    "rope": [{"name": "fsdp.size", "value": ">1"}],
    "norm": [{"name": "FAST_NORM"}],
}
PINS = "\naxolotl==1.0\ntransformers==4.50.0\n"
YAML = "base_model: /home/ann/models/Llama-3.1-8B\nhub_token: hf_SECRET\nsequence_len: 2048\n"


@pytest.fixture(autouse=True)
def catalog(db, index):
    save(index, "axolotl", "1.0", CODE, "axolotl", declares="<5", owner="axolotl-ai-cloud")
    save(index, "quill", "1.0", GATE, "quill")
    common = {"repository": "axolotl-ai-cloud/axolotl", "trigger": "option", "on_by_default": False}
    features = [
        common | {"id": name, "title": name, "switches": switches, "rules": [{"function": name}]}
        for name, switches in SWITCHES.items()
    ]
    features += [
        common | {"id": "via", "title": "via", "switches": [{"name": "use_quill"}], "through": "acme/quill"}
    ]
    architectures = [{"name": "LlamaForCausalLM"}]
    load_text(json.dumps({"format": 1, "features": features, "architectures": architectures}))


def ask(client, text):
    return client.post("/api/v1/audit/", {"text": text}, content_type="application/json").json()


def states(found):
    return {each["id"]: (each["on"], each["key"]) for each in found["features"]}


def test_a_config_gives_its_model_and_its_switches(client):
    found = ask(client, YAML + "sample_packing: true  # faster\nfsdp:\n  size: 1\n" + PINS)
    assert found["family"] == "llama"
    assert states(found) == {
        "pack": (True, "sample_packing"),
        "rope": (False, "fsdp.size"),
        "norm": (None, "FAST_NORM"),
        "via": (False, "use_quill"),
    }


@pytest.mark.parametrize(
    ("setting", "stops"),
    [("", False), ("sample_packing: no", False), ("sample_packing: yes", True), ("flatten: 1", True)],
)
def test_findings_are_weighed_by_the_config(client, setting, stops):
    found = ask(client, YAML + setting + PINS)
    errors = [each for each in found["findings"] if each["severity"] == "error"]
    assert errors and {each["by_default"] for each in errors} == {stops}
    assert found["verdict"].startswith("No known") != stops


def test_flags_are_read_too_and_turn_on_another_project(client):
    found = ask(
        client, 'N=${N:-4}\naxolotl train \\\n  --sample-packing=$PACK \\\n  fsdp.size="$N" --use_quill'
    )
    assert [states(found)[name][0] for name in ("pack", "rope", "via")] == [None, True, True]
    assert "quill" in [each["name"] for each in found["packages"] if each["checked"]]


def test_the_link_holds_switches_and_no_value(client):
    found = ask(client, YAML + "sample_packing: hf_SECRET\nfsdp: {size: 7777}\n")
    page = client.get(found["link"] + "&set=hub_token:on&set=flatten:hf_SECRET")
    assert not re.search("SECRET|ann\\b|7777", found["link"] + page.context["answer"].question.link)
    assert {each.feature.id for each in page.context["answer"].states if each.is_on} == {"pack", "rope"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a:\r\n\tb: [1, 2]\r\n", ["1", "2"]),
        ("```yaml\n    a:\n      b:\n      - x\n```", ["x"]),
        ("c:\n  a:\n    b: 1", None),
        ("a: !!python/object/apply:os.getcwd {b: 1}", ["1"]),
        ("a:\n  b: *elsewhere", ["$"]),
        ("a: " + "[" * 5000, ["$"]),
        ("# a.b=1\nrun +a.b='x y' \\", ["x y"]),
    ],
)
def test_settings_are_read_wherever_they_stand(text, values):
    assert read_settings(text, ["a.b"]).get("a.b") == values


def test_each_feature_has_a_strip_whose_runs_open_their_audits(client):
    address = "/families/llama/strips/axolotl-ai-cloud/axolotl/"
    assert f'hx-get="{address}"' in client.get("/families/llama/").text
    response = client.get(address)
    runs = {
        strip.feature: [(run.outcome, run.releases[-1]) for run in strip.runs][-3:]
        for strip in response.context["strips"].strips
    }
    assert runs["pack"] == [("no known error", "4.47.1"), ("error", "4.57.6"), ("undeclared", "5.27.1")]
    assert runs["rope"][1] == ("silently does nothing", "4.57.6")
    assert runs["norm"] == [("no known error", "4.57.6"), ("undeclared", "5.27.1")]
    link = re.search(r'href="([^"]+)" rel="nofollow" class="error"', response.text)[1]
    assert any(each.is_error for each in client.get(html.unescape(link)).context["answer"].findings)
