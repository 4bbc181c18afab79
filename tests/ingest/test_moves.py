from dataclasses import replace
from datetime import UTC, datetime
from itertools import permutations

import pytest

from catalog.domain.scan import Scan, Skipped, SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.ingest.ledger.book import Ledger
from catalog.models import Change, Patch, Repository, SourceFile
from tests.factories import (
    KERNELS,
    PATH,
    ROWS,
    backup,
    commit,
    curate,
    empty_the_catalog,
    load_json,
    load_text,
    patch,
    save,
    scanned,
    unresolved,
    wheel,
)

pytestmark = pytest.mark.django_db
RENAMED = "src/kernels/patches.py"


def both(path):
    return scanned(path=path, function="apply"), scanned(
        "LlamaRMSNorm", "FastNorm", 11, path, function="apply"
    )


def folder(*patches):
    return Scan(SourceInfo(SnapshotKind.FOLDER), patches)


def places():
    return sorted(Patch.objects.values_list("file__path", "state"))


def ledger_of(*scans):
    ledger = Ledger(KERNELS)
    for scan in scans:
        ledger.add_scan(scan, datetime(2026, 4, 1, tzinfo=UTC))
    return ledger


def histories(*scans):
    """The paths that each patch had, oldest first."""
    entries = ledger_of(*scans).patches.values()
    return sorted([seen.path for _, seen in reversed(entry.scans)] for entry in entries)


@pytest.mark.parametrize("scan", [commit, lambda _, *patches: folder(*patches)], ids=["commits", "a folder"])
def test_ids_and_decisions_follow_a_renamed_file(scan):
    save(scan(1, *both(PATH)))
    corrected, hidden = patch("LlamaMLP").id, patch("LlamaRMSNorm").id
    curate(corrected, note="Checked.")
    curate(hidden, hidden=True)
    events = Change.objects.count()
    report = save(scan(2, *both(RENAMED)))
    assert set(Patch.objects.values_list("id", "path", "note", "hidden", "state")) == {
        (corrected, RENAMED, "Checked.", False, "current"),
        (hidden, RENAMED, "", True, "current"),
    }
    assert list(SourceFile.objects.values_list("path", "patch_count")) == [(RENAMED, 1)]
    assert (report.appeared, report.went, Change.objects.count()) == (set(), set(), events)


def test_a_function_that_moves_leaves_the_rest_of_its_file_behind():
    save(commit(1, scanned(function="one"), scanned(function="two", line=20)))
    moved = Patch.objects.get(line=20).id
    save(commit(2, scanned(function="one"), scanned(function="two", path=RENAMED)))
    assert Patch.objects.get(path=RENAMED).id == moved
    assert places() == [(PATH, "current"), (RENAMED, "current")]
    assert Repository.objects.get().file_count == 2


def test_a_moved_patch_is_restored_from_a_backup_and_a_second_scan_changes_nothing():
    save(commit(1, *both(PATH)))
    save(commit(2, *both(RENAMED)))
    before = backup()
    save(commit(1, *both(PATH)))
    save(commit(2, *both(RENAMED)))
    assert backup() == before
    empty_the_catalog()
    load_text(before)
    assert backup() == before


@pytest.mark.parametrize("listed_first", [True, False])
def test_a_list_that_names_the_old_file_adds_no_duplicate(listed_first):
    if listed_first:
        load_json(ROWS[:1])
    save(commit(1, scanned()))
    save(commit(2, scanned(path=RENAMED)))
    load_json(ROWS[:1])
    assert places() == [(RENAMED, "current")]


def test_a_patch_that_a_wheel_moved_is_not_shown_at_its_old_commit():
    save(commit(1, scanned()))
    save(wheel("2.0", scanned(path="kernels/patches.py", line=3), day=2))
    assert Patch.objects.values_list("path", "line", "release").get() == ("kernels/patches.py", 3, "2.0")


def test_two_ids_that_were_given_elsewhere_both_stay():
    save(commit(2, scanned(path=RENAMED)))
    exported = backup()
    empty_the_catalog()
    save(commit(1, scanned()))
    load_text(exported)
    ids = set(Patch.objects.values_list("id", flat=True))
    save(commit(2, scanned(path=RENAMED)))
    assert set(Patch.objects.values_list("id", flat=True)) == ids
    assert places() == [(PATH, "removed"), (RENAMED, "current")]
    # Back in the old file it is the patch that was just there, which has the newer decisions.
    latest = Patch.objects.get(state="current").id
    save(commit(3, scanned()))
    assert Patch.objects.get(state="current").id == latest


def test_releases_may_come_in_any_order():
    paths = ["kernels/a.py", "kernels/b.py", "kernels/b.py", "kernels/c.py"]
    releases = [wheel(f"1.{number}", *both(path)) for number, path in enumerate(paths)]
    for order in permutations(releases):
        assert histories(*order) == [paths, paths]
        assert list(ledger_of(*order).files) == ["kernels/c.py"]


@pytest.mark.parametrize(
    "moved",
    [
        scanned(path=RENAMED, function="renamed_too"),
        scanned(path=RENAMED, written="llama.LlamaMLP", replacement="mlp.FastMLP"),
    ],
    ids=["another function", "other imports"],
)
def test_a_patch_may_be_spelt_otherwise_in_its_new_file(moved):
    assert histories(commit(1, scanned()), commit(2, moved)) == [[PATH, RENAMED]]


def test_a_file_may_be_edited_as_it_is_renamed():
    kept, edited = both(RENAMED)
    later = commit(2, kept, replace(edited, replacement="FasterNorm"))
    assert histories(commit(1, *both(PATH)), later) == [[PATH, RENAMED]] * 2


def test_look_alike_files_of_a_moved_folder_keep_their_own_ids():
    def tree(day, top):
        return commit(day, *(scanned(path=f"{top}/{name}/patch.py") for name in ("dpo", "sft")))

    assert histories(tree(1, "old"), tree(2, "new")) == [
        ["old/dpo/patch.py", "new/dpo/patch.py"],
        ["old/sft/patch.py", "new/sft/patch.py"],
    ]


def test_patches_follow_a_renamed_package():
    later = wheel("2.0", scanned(path="fast/patch.py"))
    later = replace(later, source=replace(later.source, packages=("fast",)))
    assert histories(wheel("1.0", scanned(path="kernels/patch.py")), later) == [
        ["kernels/patch.py", "fast/patch.py"]
    ]


def test_a_patch_may_return_in_another_file():
    assert histories(commit(1, scanned()), commit(2), commit(3, scanned(path=RENAMED))) == [[PATH, RENAMED]]


def test_a_copy_in_the_old_file_does_not_take_the_id_back():
    scans = [commit(1, scanned()), commit(2, scanned(path=RENAMED))]
    assert histories(*scans, commit(3, scanned(), scanned(path=RENAMED))) == [
        [PATH],
        [PATH, RENAMED, RENAMED],
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (commit(1, scanned()), commit(2, scanned(replacement="Other", path=RENAMED))),
        (commit(1, scanned()), commit(2, scanned(path=RENAMED), scanned(path="src/kernels/copy.py"))),
        (commit(1, scanned(), scanned(path="src/kernels/copy.py")), commit(2, scanned(path=RENAMED))),
        (commit(1, scanned()), commit(2, scanned(path=RENAMED), skipped=(Skipped(PATH, "invalid syntax"),))),
        (commit(1, scanned(path="examples/run.py")), wheel("2.0", scanned(path="kernels/run.py"), day=2)),
        (wheel("1.0", scanned(path="kernels/run.py"), day=1), commit(2, scanned(path="examples/run.py"))),
        (commit(1, scanned()), Scan(SourceInfo(SnapshotKind.FILE), (scanned(path="patches.py"),))),
        (commit(1, unresolved("llama")), commit(2, unresolved("gemma", path=RENAMED))),
    ],
    ids=[
        "another replacement",
        "two new copies",
        "two old copies",
        "the old file was not read",
        "a wheel has no examples",
        "a wheel had no examples",
        "one file was scanned",
        "another family",
    ],
)
def test_a_doubtful_move_is_a_new_patch(earlier, later):
    assert {len(history) for history in histories(earlier, later)} == {1}


@pytest.mark.parametrize(
    ("path", "earlier", "count"),
    [(PATH, [], 1), (PATH, [commit(1)], 2), ("tests/patch.py", [], 2)],
    ids=["the first scan", "a row that an earlier scan did not find", "a file that scans leave out"],
)
def test_a_listed_row_follows_its_file_only_into_the_first_scan(path, earlier, count):
    load_json([ROWS[0].replace(PATH, path)])
    for scan in [*earlier, commit(2, scanned(path=RENAMED))]:
        save(scan)
    assert Patch.objects.count() == count
