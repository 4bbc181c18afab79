"""What the checks inside a replacement need survives the catalog, a backup and the way to JSON."""

import json

import pytest

from catalog.audit.stacks.stack import assemble
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention
from catalog.models import Snapshot
from tests.audit.harness import LLAMA, ListScanStore
from tests.audit.stocked import save
from tests.factories import backup, load_json, load_text

CODE = f"""
from {LLAMA} import LlamaAttention
def forward(self, *args, **kwargs):
    return self.num_heads
LlamaAttention.forward = forward
"""
STACK = "zorb==1.0\ntransformers==4.48.0\n"


@pytest.fixture
def zorb(db, index):
    save(index, "zorb", "1.0", CODE, "zorb")


def ask(client, text):
    return client.post("/api/v1/audit/", {"text": text}, content_type="application/json").json()


def test_a_finding_has_its_facts_as_fields(client, zorb):
    feature = {"id": "zorb-ring", "repository": "acme/zorb", "title": "Ring", "trigger": "option"}
    load_json({"features": [feature | {"switches": [{"name": "use_ring"}], "rules": [{"path": "*"}]}]})
    [finding] = ask(client, STACK)["findings"]
    facts = {key: finding[key] for key in ("kind", "line", "name", "by_default", "only", "feature")}
    assert facts == {
        "kind": "missing-attribute",
        "line": 3,
        "name": "num_heads",
        "by_default": False,
        "only": "with use_ring",
        "feature": "zorb-ring",
    }
    assert finding["not_found_with"][0]["last"] == "4.47.1"


def test_a_pasted_attribute_error_is_traced_to_its_line(client, zorb):
    answer = ask(client, STACK + "AttributeError: 'LlamaAttention' object has no attribute 'num_heads'")
    assert "is in transformers 4.30.0 to 4.47.1, and absent in 4.48.0" in answer["names"][0]["summary"]
    page = client.get(answer["link"]).content.decode()
    assert "This error comes from" in page
    assert f'href="/targets/{LLAMA}.LlamaAttention.forward/"' in page


def test_a_backup_keeps_the_routines(zorb):
    saved, routines = backup(), Snapshot.objects.get().routines
    Snapshot.objects.update(packed_routines=b"")
    load_text(saved)
    assert Snapshot.objects.get().routines == routines != []


@pytest.mark.parametrize(
    "routines",
    ["text", [{"path": "a.py"}], [{"path": "a.py", "line": 1, "uses": [{"action": "x", "line": 1}]}]],
)
def test_spoilt_routines_are_refused(zorb, routines):
    document = json.loads(backup())
    document["snapshots"][0]["routines"] = routines
    with pytest.raises(InputError, match='"routines" is not as an export writes it'):
        load_json(document)


@pytest.mark.parametrize(
    ("name", "version", "checked_as"),
    [("torch", "2.7.1+cu126", "2.7.1"), ("torch", "2.5.1", None), ("megatron-core", "0.12.0", "0.12.3")],
)
def test_only_a_release_of_the_same_minor_version_stands_in_for_another_library(
    index, name, version, checked_as
):
    [entry] = assemble([Mention(name, version)], ListScanStore(), index, {}).entries
    assert (entry.name, entry.checked_as) == (name, checked_as)
