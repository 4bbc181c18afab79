"""What the audit makes of an error that comes without versions."""

import pytest

from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.questions import from_paste, read
from catalog.queries.auditing.scan_store import current_scan_store
from tests.audit.harness import LLAMA
from tests.audit.stocked import save

NORM = f"""
import {LLAMA} as m
class SlimNorm:
    def __init__(self, size): ...
class LlamaAttention:
    def forward(self, hidden_states, position_embeddings): ...
m.LlamaRMSNorm = SlimNorm
m.LlamaAttention.forward = LlamaAttention.forward
"""
MISSING_POSITIONS = "LlamaAttention.forward() missing 1 required positional argument: 'position_embeddings'"


@pytest.fixture
def ask(db, index):
    save(index, "zorb", "1.0", NORM, "zorb")

    def answered(text):
        store = current_scan_store()
        return answer(from_paste(read(text, store, index), store, index), store, index)

    return answered


@pytest.mark.parametrize(
    ("error", "owner", "target"),
    [
        ("'LlamaAttention' object has no attribute 'hf_SECRET'", "LlamaAttention", "LlamaAttention.forward"),
        ("'SlimNorm' object has no attribute 'hf_SECRET'", "SlimNorm", "LlamaRMSNorm"),
        ("SlimNorm.hf_SECRET() got an unexpected keyword argument 'gate'", "SlimNorm", "LlamaRMSNorm"),
    ],
)
def test_an_unknown_member_leads_to_the_patches_of_its_class(ask, error, owner, target):
    found = ask(error)
    assert [each.patch.target_id for each in found.explanations[0].suspects] == [f"{LLAMA}.{target}"]
    assert found.question.link == f"/audit/?error=member:{owner}"


@pytest.mark.parametrize("owner", ["GemmaAttention", "NoneType"])
def test_an_unknown_member_of_a_class_that_nobody_patches_leads_nowhere(ask, owner):
    assert ask(f"'{owner}' object has no attribute 'heads'").verdict.endswith(
        "No known patch has to do with it."
    )


def test_a_constructors_parameter_is_recognised(ask):
    found = ask("SlimNorm.__init__() got an unexpected keyword argument 'eps'")
    assert found.verdict.endswith("1 project had replacements named SlimNorm.__init__ that lack eps.")


def test_an_upstream_name_means_a_projects_copy_only_in_a_traceback_through_it(ask):
    assert "It has position_embeddings from transformers 4.43.0" in ask(MISSING_POSITIONS).verdict
    [explanation] = ask(f'File "/site-packages/zorb/run.py", line 3\n{MISSING_POSITIONS}').explanations
    assert explanation.summary.startswith("1 project had replacements named LlamaAttention.forward")


def test_a_yanked_release_is_not_guessed(ask, index):
    save(index, "quill", "1.0", f"from {LLAMA} import _CONFIG_FOR_DOC{NORM}", "quill")
    found = ask(f"quill==1.0\ncannot import name '_CONFIG_FOR_DOC' from '{LLAMA}'")
    assert list(map(str, found.question.guessed)) == ["transformers==4.52.1"]


def test_a_project_is_known_by_another_spelling_of_its_name(ask, index):
    save(index, "HeronWorks", "1.0", NORM, "heron")
    [entry] = ask("Heron-Works 1.0 with transformers 4.50.0").patching
    assert (entry.name, entry.checked_as) == ("heronworks", "1.0")
