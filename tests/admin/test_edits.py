from catalog.models import Architecture, Edit, EditStep, Override, Patch, Repository, Target
from tests.curating import PATCHES, PROJECT, messages_in, patch_of, scanned


def undo_last(desk, **data):
    return desk.act("edit", "undo", [Edit.objects.first()], **data)


def test_undo_restores_the_decision_before_with_its_author(desk, other_desk, patch):
    desk.correct(patch, note="First", why="Mine")
    before = list(Override.objects.values("field", "value", "reason", "author", "decided_at"))
    other_desk.correct(patch, note="Second", role="own")
    undo_last(other_desk)

    assert list(Override.objects.values(*before[0])) == before
    assert (patch_of("LlamaMLP").note, patch_of("LlamaMLP").role) == ("First", "patch")
    assert Edit.objects.first().undoes.author == "second"


def test_a_bulk_action_is_undone_and_redone(desk, patch):
    desk.act("patch", "hide", Patch.objects.all())
    undo_last(desk)
    assert Repository.objects.get().patch_count == 3

    undo_last(desk)
    assert Repository.objects.get().patch_count == 0


def test_undo_never_overwrites_a_later_edit(desk, other_desk, patch):
    desk.correct(patch, note="First", role="own")
    first = Edit.objects.get()
    other_desk.correct(patch, note="Second")
    response = desk.act("edit", "undo", [first])

    assert "second has changed it since" in messages_in(response)
    assert (patch_of("LlamaMLP").note, patch_of("LlamaMLP").role) == ("Second", "own")


def test_several_edits_are_undone_newest_first(desk, patch):
    for note in ("One", "Two", "Three"):
        desk.correct(patch, note=note)
    desk.act("edit", "undo", Edit.objects.all())

    assert not Override.objects.exists()


def test_an_edit_is_undone_once(desk, patch):
    desk.correct(patch, note="One")
    edit = Edit.objects.get()
    desk.act("edit", "undo", [edit])

    assert "undone already" in messages_in(desk.act("edit", "undo", [edit]))


def test_undoing_an_added_patch_hides_it(desk, patch):
    desk.save(f"{PATCHES}add/", repository=PROJECT, path="x.py", statement="Trainer.train = train")
    undo_last(desk)

    assert patch_of("Trainer.train").hidden


def test_an_added_architecture_is_undone_and_redone(desk, patch):
    desk.save("/admin/catalog/architecture/add/", name="AcmeForCausalLM", family="llama")
    added = Architecture.objects.filter(name="AcmeForCausalLM")
    assert added.get().repositories == [PROJECT]

    undo_last(desk)
    assert not added.exists()

    undo_last(desk)
    assert added.get().family_id == "llama"


def test_undoing_a_scanned_project_asks_first(desk):
    desk.save("/admin/catalog/repository/add/", project=PROJECT)
    scanned(["LlamaMLP"])
    assert "out of the catalog" in undo_last(desk).text
    assert Patch.objects.exists()

    undo_last(desk, confirmed="1")
    assert not (Repository.objects.exists() or Patch.objects.exists() or Target.objects.exists())


def test_a_damaged_record_is_refused(desk, patch):
    desk.correct(patch, role="own")
    EditStep.objects.update(before={"value": "hero"})

    assert "expected one of" in messages_in(undo_last(desk))
    assert patch_of("LlamaMLP").role == "own"


def test_history_lists_the_edits_of_one_object_and_each_shows_its_values(desk, patch):
    desk.correct(patch, note="About the MLP", component="loss")
    desk.correct(patch_of("LlamaRMSNorm"), note="About the norm")

    [edit] = desk.get(f"{PATCHES}{patch.id}/history/", follow=True).context["cl"].result_list
    steps = desk.get(f"/admin/catalog/edit/{edit.id}/change/").context["steps"]
    assert [step[1:] for step in steps] == [
        ("component", "mlp (not curated)", "loss"),
        ("note", "none (not curated)", "About the MLP"),
    ]
