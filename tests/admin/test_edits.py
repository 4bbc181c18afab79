from django.utils import timezone

from catalog.models import Architecture, Edit, EditStep, Override, Patch, Repository, Target
from tests.curating import PATCHES, PROJECT, load_rows, messages_in, patch_of, scanned
from tests.homes import curation_file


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


def test_a_refusal_names_the_edit_that_stands_in_the_way_and_not_an_undoing(desk, other_desk, patch):
    desk.correct(patch, note="A")
    other_desk.correct(patch, note="B", role="own")
    desk.correct(patch, note="C")
    _, second, first = Edit.objects.all()
    undo_last(desk)
    assert f"Undo “{second}” first" in messages_in(desk.act("edit", "undo", [first]))

    for edit in (second, first):
        desk.act("edit", "undo", [edit])
    assert not Override.objects.exists()


def test_an_undo_does_not_take_away_a_later_decision_for_the_same_value(desk, patch):
    for note in ("Same", "Other", "Same"):
        desk.correct(patch, note=note)

    assert "cannot be undone" in messages_in(desk.act("edit", "undo", [Edit.objects.last()]))
    assert patch_of("LlamaMLP").note == "Same"


def test_an_undone_architecture_loses_its_page_and_its_links_until_it_is_redone(desk, patch):
    desk.save("/admin/catalog/architecture/add/", name="AcmeForCausalLM", family="llama")
    desk.correct(patch, architectures=["AcmeForCausalLM", "BertModel"])
    page = Architecture.objects.get(name="AcmeForCausalLM").get_absolute_url()
    assert desk.get(page).status_code == 200

    desk.act("edit", "undo", [Edit.objects.last()])
    assert (desk.get(page).status_code, patch.architectures.get().name) == (404, "BertModel")
    undo_last(desk)
    assert (desk.get(page).status_code, patch.architectures.count()) == (200, 2)


def test_an_undone_patch_can_be_added_again(desk, patch):
    for line in ("3", "4"):
        desk.save(
            f"{PATCHES}add/", repository=PROJECT, path="x.py", statement="Trainer.train = train", line=line
        )
        assert (patch_of("Trainer.train").hidden, patch_of("Trainer.train").line) == (False, int(line))
        undo_last(desk)


def test_an_addition_that_the_first_release_recorded_is_undone_without_an_override(desk, patch):
    edit = Edit.objects.create(author="first", made_at=timezone.now(), summary="Loaded a.csv")
    edit.steps.create(subject="patch", key=patch.id, field="hidden", before={"value": True})
    assert patch.id in curation_file()

    undo_last(desk)
    assert patch_of("LlamaMLP").hidden
    load_rows("modeling_llama.LlamaMLP = FastMLP")
    assert not patch_of("LlamaMLP").hidden
