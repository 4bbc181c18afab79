from catalog.models import Architecture, Edit, Override, Patch, SourceFile
from tests.curating import form_in, messages_in, patch_of


def test_a_bulk_action_is_one_edit_that_counts_what_changed(desk, patch):
    desk.correct(patch, verified="on")
    desk.act("patch", "verify", Patch.objects.all())

    edit = Edit.objects.first()
    assert (edit.author, edit.summary, edit.steps.count()) == ("first", "Verified 2 patches", 2)
    assert Patch.objects.filter(verified=True).count() == 3


def test_setting_a_field_asks_first_and_covers_the_whole_filtered_list(desk, patch):
    asked = desk.act("patch", "set_role", [patch], "?family=llama", select_across="1", index="0")
    assert "For 2 patches" in asked.text
    assert not Edit.objects.exists()

    desk.save("/admin/catalog/patch/?family=llama", form_in(asked), role="own", why="Its own", confirmed="1")
    assert set(Patch.objects.values_list("family", "role")) == {("llama", "own"), (None, "patch")}
    assert set(Override.objects.values_list("reason", flat=True)) == {"Its own"}


def test_a_bad_bulk_value_changes_nothing(desk, patch):
    response = desk.act("patch", "set_target", [patch], target="two words", confirmed="1")

    assert "Expected a dotted name" in response.text
    assert not Edit.objects.exists()


def test_linking_keeps_the_links_that_are_there(desk, patch):
    desk.correct(patch, architectures=["BertModel"])
    desk.act("patch", "link_architectures", [patch], architectures=["T5Model"], confirmed="1")

    assert [each.name for each in patch.architectures.all()] == ["BertModel", "T5Model"]


def test_a_reset_takes_corrections_and_leaves_notes(desk, patch):
    desk.correct(patch, role="own", family="bert", note="Stays")
    desk.act("patch", "reset", Patch.objects.all())

    patch.refresh_from_db()
    assert (patch.role, patch.family_id, patch.note) == ("patch", "llama", "Stays")


def test_overrides_are_reset_from_their_own_list(desk, patch):
    desk.correct(patch, role="own", note="Stays")
    desk.act("override", "reset", Override.objects.filter(field="role"))

    assert (patch_of("LlamaMLP").role, Override.objects.get().field) == ("patch", "note")


def test_a_file_hides_its_patches(desk, patch):
    response = desk.act("sourcefile", "hide", SourceFile.objects.all())

    assert "Hid 3 patches" in messages_in(response)
    assert not Patch.objects.visible().exists()


def test_architectures_move_to_another_family(desk, patch):
    moved = Architecture.objects.filter(name__in=["BertModel", "T5Model"])
    desk.act("architecture", "set_family", moved, family="llama", confirmed="1")

    assert set(moved.values_list("family", "patch_count")) == {("llama", 2)}
