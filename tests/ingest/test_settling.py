"""A write recounts only what it touched. That must come to the same as recounting everything."""

import pytest

from catalog.domain.vocabulary import Subject
from catalog.formats.lists import read_document
from catalog.ingest.curation.additions import add_architecture, add_document, add_repository
from catalog.ingest.curation.edits import Verdict, editing
from catalog.ingest.curation.undoing import undo
from catalog.ingest.transaction import writing
from catalog.models import Architecture, Family, Repository, Target
from tests.factories import commit, curate, load_json, patch, save, scanned


def counts():
    tables = Architecture, Architecture.listed_by.through, Family, Repository, Target
    return [list(table.objects.order_by("pk").values()) for table in tables]


def assert_settled():
    before = counts()
    with writing() as write:
        write.changed = write.stale.every_architecture = True
        write.stale.repositories.update(Repository.objects.values_list("name", flat=True))
        write.stale.targets.update(Target.objects.values_list("name", flat=True))
    assert counts() == before


def decide(subject, key, **values):
    return lambda draft: draft.decide(subject, {key: values})


def decide_patch(text, **values):
    return lambda draft: draft.decide(Subject.PATCH, {patch(text).id: values})


def upload(text):
    return lambda draft: add_document(draft, read_document(text.encode(), "upload"))


@pytest.mark.parametrize(
    "change",
    [
        decide_patch("LlamaMLP", hidden=True),
        decide_patch("LlamaMLP", family="t5"),
        decide_patch("LlamaMLP", families=["t5", "bert", "zebra"]),
        decide(Subject.FAMILY, "llama", spellings=["orion"]),
        upload('{"families": [{"name": "zebra", "location": "hub", "architectures": ["OrionForCausalLM"]}]}'),
        decide_patch("LlamaMLP", target="torch.nn.LayerNorm"),
        decide_patch("setattr", role="inert"),
        decide_patch("setattr", architectures=Verdict.RESET),
        decide_patch("setattr", architectures=["BrandNewModel", "T5Model"]),
        decide(Subject.ARCHITECTURE, "MPTForCausalLM", family="llama", listed_by=["tensorrt-llm"]),
        lambda draft: add_architecture(draft, "BrandNewModel", {"family": "llama"}),
        lambda draft: add_repository(draft, "new/one", {}),
        upload("new/one:a.py: BertModel.forward = f"),
        upload('[{"name": "T5Model", "listed_by": "vllm"}, {"name": "Other", "family": "t5"}]'),
    ],
)
def test_an_edit_and_its_undoing_leave_every_count_right(sample, change):
    with editing("ann", "A link") as draft:
        decide_patch("setattr", architectures=["OrionForCausalLM"])(draft)
    before = counts()
    with editing("ann", "A change") as draft:
        change(draft)
    assert counts() != before
    assert_settled()
    undo(draft.edit.id, "ann")
    assert_settled()


def test_scans_and_loads_leave_every_count_right(sample):
    curate(patch("LlamaRMSNorm").id, architectures=["OrionForCausalLM"])
    save(commit(1, scanned(), scanned("LlamaRMSNorm", "FastRMSNorm")))
    save(commit(2, scanned()))
    load_json(["new/one:a.py: BertModel.forward = f"])
    assert Architecture.objects.get(name="OrionForCausalLM").repositories == []
    assert_settled()
