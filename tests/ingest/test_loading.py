import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from catalog.domain.errors import InputError
from catalog.ingest import loading
from catalog.ingest.loading import load_shipped
from catalog.models import Architecture, Override, Patch, Repository, SourceFile, Target
from catalog.queries.revisions import revision
from tests.factories import (
    IN_FORCE,
    KERNELS,
    LLAMA,
    PATH,
    ROWS,
    TUNER,
    backup,
    curate,
    load_json,
    load_sample,
    patch,
)

pytestmark = pytest.mark.django_db


def test_a_load_reports_what_it_added_and_then_left_alone():
    assert load_sample().lines()[:3] == [
        "Patches: 12 added, 0 changed, 0 unchanged",
        "Files: 4 added, 0 changed, 0 unchanged",
        "Repositories: 2 added, 0 changed, 0 unchanged",
    ]
    before = backup(), revision()
    assert load_sample().lines()[0] == "Patches: 0 added, 0 changed, 12 unchanged"
    assert (backup(), revision()) == before


def test_a_dry_run_reports_and_changes_nothing():
    assert load_json(ROWS, dry_run=True).lines()[0].startswith("Patches: 12 added")
    assert not Patch.objects.exists()


def test_a_partial_list_removes_nothing_and_letter_case_adds_nothing(sample):
    load_json([ROWS[0].replace(KERNELS, KERNELS.upper()), ROWS[0]])
    assert Patch.objects.in_force().count() == IN_FORCE
    assert list(Repository.objects.values_list("name", flat=True)) == [KERNELS, TUNER]


def test_ids_do_not_depend_on_the_order_or_company_of_rows():
    together = load_json(ROWS, dry_run=True).keys("patches", "added")
    apart = [load_json([row], dry_run=True).keys("patches", "added")[0] for row in reversed(ROWS)]
    assert set(together) == set(apart)


def test_rows_that_differ_only_in_a_comment_are_two_patches():
    load_json([ROWS[0], ROWS[0] + "  # again"])
    assert Patch.objects.count() == 2


def test_a_fault_in_the_last_file_undoes_the_first(sample):
    thief = {"id": patch("LlamaMLP").id, "repository": "other/one", "path": "a.py", "statement": "A.f = g"}
    before = backup()
    with pytest.raises(InputError, match=f"list: the id .* belongs to a patch of {KERNELS}"):
        load_json(["new/one:a.py: LlamaModel.forward = f"], [thief])
    assert backup() == before


def test_one_id_for_two_new_repositories_is_refused():
    rows = [
        {"id": "same", "repository": name, "path": "a.py", "statement": "A.f = g"} for name in ("a/a", "b/b")
    ]
    with pytest.raises(InputError, match="the id same is given for b/b, but belongs to a patch of a/a"):
        load_json(rows)


def test_many_repositories_take_no_more_queries_than_few(sample):
    def queries(owner, repositories):
        with CaptureQueriesContext(connection) as made:
            load_json([f"{owner}/r{number}:a.py: LlamaModel.{owner} = f" for number in range(repositories)])
        return len(made)

    assert queries("few", 2) == queries("many", 60)


def test_the_size_of_a_batch_makes_no_difference(monkeypatch):
    with transaction.atomic():
        load_sample()
        together = backup()
        transaction.set_rollback(True)
    monkeypatch.setattr(loading, "_BATCH", 1)
    load_sample()
    assert backup() == together


def test_the_shipped_files_derive_their_patches_afresh(sample):
    Patch.objects.filter(id=patch("LlamaMLP").id).update(source_url="https://example.org/as/it/once/was")
    assert load_json(ROWS, shipped=True).lines()[0] == "Patches: 0 added, 1 changed, 11 unchanged"


def test_a_patch_object_only_adds(sample):
    known = patch("LlamaMLP")
    place = {"repository": KERNELS, "path": PATH, "role": "inert"}
    load_json([place | {"statement": known.statement}, place | {"written": "LlamaModel.forward", "line": 4}])
    assert patch("LlamaMLP").role == "patch"
    added = patch("LlamaModel.forward")
    assert (added.role, added.line, added.family_id, added.statement) == ("inert", 4, "llama", "")


def test_counts_are_of_patches_in_force(sample):
    assert Repository.objects.get(name=TUNER).patch_count == 4
    assert SourceFile.objects.values_list("patch_count", "row_count").get(path="tuner/hooks.py") == (3, 5)
    assert Target.objects.get(name=f"{LLAMA}.LlamaForCausalLM.forward").repositories == [KERNELS, TUNER]


def test_a_target_knows_its_upstream_status(sample):
    removed = patch("FlashAttention2")
    assert (removed.upstream, removed.upstream_since) == ("removed", "4.48.0")
    assert [patch(text).upstream for text in ("LlamaMLP", "_tuner_patched", "setattr")] == [
        "present",
        "never",
        "unknown",
    ]


@pytest.mark.parametrize(
    ("name", "family", "repositories"),
    [
        ("LlamaForCausalLM", "llama", [KERNELS, TUNER]),
        ("LlamaForTokenClassification", "llama", [KERNELS, TUNER]),
        ("Qwen3ForCausalLM", "qwen3", []),
        ("MPTForCausalLM", "mpt", []),
        ("OrionForCausalLM", "orion", []),
    ],
)
def test_an_architecture_is_patched_through_its_own_family_alone(sample, name, family, repositories):
    assert Architecture.objects.values_list("family", "repositories").get(name=name) == (family, repositories)


def test_a_correction_outlives_a_load_and_carries_what_follows_from_it(sample):
    curate(patch("LlamaMLP").id, target="torch.nn.LayerNorm", note="Checked.")
    load_sample()
    found = patch("LlamaMLP")
    assert (found.library, found.family_id, found.component, found.note) == (
        "torch",
        None,
        "norm",
        "Checked.",
    )
    assert not Target.objects.filter(name=f"{LLAMA}.LlamaMLP").exists()


def test_a_decision_waits_for_its_patch():
    (patch_id,) = load_json(ROWS[:1], dry_run=True).keys("patches", "added")
    curate(patch_id, hidden=True)
    load_json(ROWS[:1])
    assert Patch.objects.get().hidden


def test_a_curator_places_an_architecture_or_links_a_patch_to_it(sample):
    curate(patch("setattr").id, architectures=["OrionForCausalLM"])
    assert Architecture.objects.get(name="OrionForCausalLM").repositories == [TUNER]
    curate("OrionForCausalLM", "architecture", family="t5")
    assert Architecture.objects.get(name="OrionForCausalLM").repositories == [KERNELS, TUNER]


def test_an_older_decision_does_not_replace_a_later_one(sample):
    decision = {"subject": "patch", "key": patch("LlamaMLP").id, "field": "note"}
    load_json({"curation": [decision | {"value": "later", "decided_at": "2026-05-01T00:00:00Z"}]})
    report = load_json({"curation": [decision | {"value": "earlier", "decided_at": "2026-04-01T00:00:00Z"}]})
    assert patch("LlamaMLP").note == "later"
    assert "Kept the later decision" in report.remarks[0]


def test_local_beats_shipped_and_a_dropped_shipped_override_goes(sample):
    key = patch("LlamaMLP").id
    shipped = [
        {"subject": "patch", "key": key, "field": "role", "value": "own"},
        {"subject": "patch", "key": key, "field": "note", "value": "x"},
    ]
    curate(key, role="inert")
    load_json({"curation": shipped}, shipped=True)
    assert (patch("LlamaMLP").role, patch("LlamaMLP").note) == ("inert", "x")
    load_json({"curation": shipped[:1]}, shipped=True)
    assert patch("LlamaMLP").note == ""


def test_the_shipped_catalog_is_whole():
    load_shipped()
    listed = Patch.objects.exclude(statement="")
    assert (listed.count(), listed.values("repository").distinct().count()) == (662, 24)
    assert listed.values("file").distinct().count() == 155
    assert Architecture.objects.filter(listed_by__isnull=False).distinct().count() == 154
    assert Repository.objects.filter(patch_count__gt=0).count() >= 30
    starting = Patch.objects.in_force().filter(repository__in=listed.values("repository"))
    assert starting.filter(library="transformers", scope="process").count() >= 900
    assert all(each.reason and Patch.objects.filter(id=each.key).exists() for each in Override.objects.all())
    examples = listed.filter(path__endswith="ulysses_sp.py")
    assert [each.role for each in examples] == ["inert", "inert"]
