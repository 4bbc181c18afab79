import pytest

from catalog.domain.scan import Scan, Skipped, SourceInfo
from catalog.domain.vocabulary import Role, SnapshotKind
from catalog.models import Override, Patch, Snapshot
from catalog.queries.auditing.scans import stored_scan
from catalog.queries.pages.repositories import release_history
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    ROWS,
    backup,
    commit,
    curate,
    load_json,
    patch,
    save,
    scanned,
    wheel,
)

pytestmark = pytest.mark.django_db
IN_WHEEL = "kernels/patch.py"


def states():
    return {each.target_id.rpartition(".")[2]: each.state for each in Patch.objects.all()}


def test_a_confirmed_row_keeps_its_id_and_gains_a_line_and_a_link():
    load_json(ROWS[:2])
    before = patch("LlamaMLP").id
    save(commit(1, scanned(line=12, role=Role.RESTORE, function="apply")))
    found = Patch.objects.get(id=before)
    assert (found.evidence, found.line, found.role, found.details["function"]) == (
        "scanned",
        12,
        "restore",
        "apply",
    )
    assert found.source_url == f"https://github.com/{KERNELS}/blob/{1:040x}/{PATH}#L12"
    assert (patch("RMSNorm").evidence, patch("RMSNorm").state) == ("listed", "current")


def test_a_list_loaded_after_the_scan_adds_no_duplicate():
    save(commit(1, scanned()))
    load_json(ROWS[:1])
    assert Patch.objects.values_list("statement", "line").get() == ("modeling_llama.LlamaMLP = FastMLP", 10)


def test_a_row_that_covers_two_lines_stays_with_the_first():
    load_json(ROWS[:1])
    save(commit(1, scanned(line=30), scanned(line=20, function="apply")))
    assert list(Patch.objects.values_list("line", "statement")) == [
        (20, "modeling_llama.LlamaMLP = FastMLP"),
        (30, ""),
    ]


def test_a_cut_row_meets_its_scan():
    load_json([f"{KERNELS}:{PATH}: modeling_llama.LlamaMLP = make_mlp("])
    save(commit(1, scanned(replacement="Other", line=5), scanned(replacement="make_mlp", line=9)))
    assert (patch("make_mlp").line, patch("make_mlp").replacement_cut) == (9, False)


@pytest.mark.parametrize(
    "later",
    [
        scanned(line=99),
        scanned(replacement="FasterMLP"),
        scanned(written="llama.LlamaMLP"),
        scanned(target="transformers.LlamaMLP"),
    ],
    ids=["moved", "new replacement", "new alias", "resolved otherwise"],
)
def test_a_patch_keeps_its_id_through_small_changes(later):
    save(commit(1, scanned()))
    before = Patch.objects.get().id
    save(commit(2, later))
    assert Patch.objects.values_list("id", "line", "target", "state").get() == (
        before,
        later.line,
        later.target,
        "current",
    )


def test_entries_of_a_table_are_told_apart_by_their_target():
    def table(*names):
        return [scanned(name, written="setattr(module, name)") for name in names]

    save(commit(1, *table("LlamaMLP", "LlamaRMSNorm")))
    save(commit(2, *table("LlamaRMSNorm", "LlamaModel")))
    assert states() == {"LlamaMLP": "removed", "LlamaRMSNorm": "current", "LlamaModel": "current"}


def test_a_commit_and_a_wheel_see_one_patch():
    save(wheel("1.0", scanned(path=IN_WHEEL, line=7), day=1))
    save(commit(2, scanned()))
    assert Patch.objects.values_list("path", "line", "file__path").get() == (PATH, 10, PATH)


def test_a_patch_that_goes_and_returns_keeps_its_id_and_curation():
    save(commit(1, scanned()))
    key = Patch.objects.get().id
    curate(key, note="Kept.")
    assert save(commit(2)).went == {key}
    assert save(commit(3, scanned())).appeared == {key}
    assert Patch.objects.values_list("id", "state", "note").get() == (key, "current", "Kept.")


@pytest.mark.parametrize(
    ("other", "state"),
    [
        (commit(6), "removed"),
        (wheel("2.0", day=6), "removed"),
        (commit(4), "current"),
        (wheel("0.9", day=4), "current"),
        (commit(6, skipped=(Skipped(PATH, "invalid syntax"),)), "current"),
        (Scan(SourceInfo(SnapshotKind.FILE)), "current"),
    ],
    ids=["newer commit", "newer wheel", "older commit", "older wheel", "unparsable file", "one other file"],
)
def test_only_a_newer_scan_that_could_hold_the_file_removes_a_patch(other, state):
    save(commit(5, scanned()))
    save(other)
    assert states() == {"LlamaMLP": state}


def test_a_wheel_says_nothing_of_examples():
    save(commit(1, scanned(path="examples/run.py")))
    save(wheel("2.0", day=6))
    assert states() == {"LlamaMLP": "current"}


def test_releases_are_ordered_by_version_not_by_date_or_text():
    save(wheel("1.10", scanned(path=IN_WHEEL), day=1))
    save(wheel("1.9", scanned("LlamaRMSNorm", path=IN_WHEEL), day=2))
    assert states() == {"LlamaMLP": "current", "LlamaRMSNorm": "removed"}
    newest = release_history(KERNELS)[0]
    assert (newest.previous, newest.added, newest.dropped) == (
        "1.9",
        {patch("LlamaMLP").id},
        {patch("RMSNorm").id},
    )


def test_a_folder_that_is_scanned_again_removes_what_it_lost():
    save(Scan(SourceInfo(SnapshotKind.FOLDER), (scanned(), scanned("LlamaModel"))))
    save(Scan(SourceInfo(SnapshotKind.FOLDER), (scanned(),)))
    assert states() == {"LlamaMLP": "current", "LlamaModel": "removed"}


def test_saving_a_scan_twice_changes_nothing():
    scan = commit(1, scanned(), scanned(line=11))
    save(scan)
    before = backup()
    assert save(scan).lines()[0] == "Patches: 0 added, 0 changed, 2 unchanged"
    assert backup() == before


def test_a_scan_that_says_a_third_thing_disputes_a_correction_but_does_not_undo_it():
    save(commit(1, scanned()))
    curate(Patch.objects.get().id, role="own")
    save(commit(2, scanned(role=Role.RESTORE)))
    assert (Patch.objects.get().role, Override.objects.get().disputed) == ("own", True)


def test_a_stored_scan_has_corrections_and_no_hidden_patch():
    scan = wheel("1.0", scanned(path=IN_WHEEL), scanned("LlamaModel", path=IN_WHEEL, line=20))
    save(scan)
    assert stored_scan(Snapshot.objects.get()) == scan
    curate(patch("LlamaModel").id, hidden=True)
    curate(patch("LlamaMLP").id, target=f"{LLAMA}.LlamaRMSNorm")
    assert [each.target for each in stored_scan(Snapshot.objects.get()).patches] == [f"{LLAMA}.LlamaRMSNorm"]


def test_an_unresolved_patch_keeps_its_id_when_it_gains_a_target_for_each_family():
    written = "layer.mlp.forward"
    save(commit(1, scanned(target=None, written=written)))
    before = Patch.objects.get().id
    targets = [f"{LLAMA}.LlamaMLP.forward", "transformers.models.gemma.modeling_gemma.GemmaMLP.forward"]
    save(commit(1, *(scanned(target=target, written=written) for target in targets)))
    assert Patch.objects.in_force().count() == Patch.objects.count() == 2
    assert Patch.objects.get(id=before).target_id in targets


def test_an_unresolved_patch_keeps_its_id_when_the_same_line_is_read_in_another_way():
    save(commit(1, scanned(target=None, written="submodel.forward")))
    before = Patch.objects.get().id
    save(commit(1, scanned(target=None, written="model.forward")))
    assert list(Patch.objects.values_list("id", "written")) == [(before, "model.forward")]


def test_the_entries_of_a_table_keep_their_ids_when_their_library_is_indexed():
    def table(module):
        return [
            scanned(target=f"{module}.{name}.train", import_path=f"trl.{name}.train", written="kind.train")
            for name in ("Sft", "Dpo")
        ]

    save(commit(1, *table("trl")))
    before = dict(Patch.objects.values_list("id", "target"))
    save(commit(1, *table("trl.trainer")))
    assert dict(Patch.objects.values_list("id", "target")) == {
        key: target.replace("trl.", "trl.trainer.") for key, target in before.items()
    }
