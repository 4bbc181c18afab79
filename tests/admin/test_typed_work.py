"""Nothing that a curator typed is dropped, and nothing that another typed is replaced unasked."""

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from catalog.models import Edit, Override, Patch
from tests.curating import PATCHES, form_in, messages_in, patch_of


def url_of(patch):
    return f"{PATCHES}{patch.id}/change/"


def reasons():
    return dict(Override.objects.values_list("field", "reason"))


def test_a_saved_note_that_back_restores_does_not_replace_a_newer_one(desk, other_desk, patch):
    desk.correct(patch, note="Old")
    other_desk.correct(patch, note="New")

    warned = desk.correct(patch, note="Old", verified="on")
    assert "second changed this to “New”" in warned.text
    assert patch_of("LlamaMLP").note == "New"

    desk.save(url_of(patch), form_in(warned))
    assert (patch_of("LlamaMLP").note, patch_of("LlamaMLP").verified) == ("Old", True)


def test_text_that_was_never_saved_is_checked_against_the_page_that_it_was_typed_on(desk, other_desk, patch):
    first_seen = desk.form_at(url_of(patch))["seen"]
    other_desk.correct(patch, note="New")

    assert "second changed this" in desk.correct(patch, note="Draft", seen_at_first=first_seen).text
    assert "Verified" in messages_in(desk.correct(patch, verified="on", seen_at_first=first_seen))
    assert patch_of("LlamaMLP").note == "New"


def test_a_curator_may_go_back_and_mend_their_own_note(desk, patch):
    first_seen = desk.form_at(url_of(patch))["seen"]
    desk.correct(patch, note="Tpyo")
    desk.correct(patch, note="Typo", seen_at_first=first_seen)

    assert patch_of("LlamaMLP").note == "Typo"


def test_a_clash_is_explained_above_the_fields(desk, other_desk, patch):
    stale = desk.form_at(url_of(patch))
    other_desk.correct(patch, note="Theirs")
    page = desk.save(url_of(patch), stale, note="Mine").text

    assert page.index("second changed this") < page.index('class="facts"')


@pytest.mark.parametrize("typed", [{"note": "Better"}, {"why_note": "Better"}])
def test_text_beside_a_reset_is_not_discarded(desk, patch, typed):
    desk.correct(patch, note="First")
    refused = desk.correct(patch, reset_note="on", **typed)
    assert "would discard your text" in refused.text
    assert ["Better"] in form_in(refused).values()
    assert patch_of("LlamaMLP").note == "First"

    desk.correct(patch, reset_note="on", note="")
    assert not Override.objects.exists()


def test_a_reason_is_reworded_alone_and_that_can_be_undone(desk, patch):
    desk.correct(patch, role="own", why="First")
    desk.correct(patch, component="loss", why="Second")
    assert "Changed the reason for the component" in messages_in(desk.correct(patch, why="Third"))
    desk.correct(patch, why_role="Fourth")
    assert reasons() == {"role": "Fourth", "component": "Third"}

    desk.act("edit", "undo", [Edit.objects.first()])
    assert reasons() == {"role": "First", "component": "Third"}


def test_a_reason_does_not_replace_one_that_was_written_meanwhile(desk, other_desk, patch):
    desk.correct(patch, role="own", why="First")
    stale = desk.form_at(url_of(patch))
    other_desk.correct(patch, why_role="Theirs")
    warned = desk.save(url_of(patch), stale, why_role="Mine")
    assert "second changed the reason to “Theirs”" in warned.text

    desk.save(url_of(patch), form_in(warned))
    assert reasons() == {"role": "Mine"}


def test_a_reason_may_be_given_on_the_page_that_explains_a_clash(desk, other_desk, patch):
    stale = desk.form_at(url_of(patch))
    other_desk.correct(patch, role="own", why="Theirs")
    warned = desk.save(url_of(patch), stale, role="inert")
    desk.save(url_of(patch), form_in(warned), why_role="Mine")

    assert (patch_of("LlamaMLP").role, reasons()) == ("inert", {"role": "Mine"})


def test_a_reason_with_nothing_to_explain_stays_typed(desk, patch):
    refused = desk.correct(patch, why="Because")

    assert "there is none here" in refused.text
    assert form_in(refused)["why"] == ["Because"]


def test_the_reason_for_a_reset_is_kept_in_the_history(desk, patch):
    desk.correct(patch, role="own")
    desk.correct(patch, reset_role="on", why="It is upstream's class")

    assert Edit.objects.first().summary.endswith("(It is upstream's class)")


@pytest.fixture
def guarded(desk, settings):
    """A curator whose requests are checked for CSRF, and who logs in with a password."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    user = desk.get("/admin/").context["user"]
    user.set_password("secret")
    user.save()
    desk.handler.enforce_csrf_checks = True
    desk.cookies.clear()
    log_in(desk, desk.get("/admin/", follow=True))
    return desk


def log_in(desk, page):
    return desk.save(page.redirect_chain[-1][0], form_in(page), username="first", password="secret")


@pytest.mark.parametrize(
    "expire", [lambda desk: Session.objects.all().delete(), lambda desk: desk.cookies.clear()]
)
def test_a_form_comes_back_after_an_expired_login(guarded, patch, expire):
    form = guarded.form_at(url_of(patch))
    expire(guarded)
    page = log_in(guarded, guarded.save(url_of(patch), form, note="Long work", architectures=["BertModel"]))
    assert "Your login had expired" in page.text
    assert not Override.objects.exists()

    guarded.save(url_of(patch), form_in(page))
    assert dict(Override.objects.values_list("field", "value")) == {
        "note": "Long work",
        "architectures": ["BertModel"],
    }
    assert "Your login had expired" not in guarded.get(url_of(patch)).text


def test_a_bulk_question_comes_back_after_an_expired_login(guarded, patch):
    token = guarded.form_at(PATCHES)["csrfmiddlewaretoken"]
    form = form_in(guarded.act("patch", "set_note", [patch], csrfmiddlewaretoken=token))
    Session.objects.all().delete()
    page = log_in(guarded, guarded.save(PATCHES, form, note="Long work", confirmed="1"))
    assert "Your login had expired" in page.text
    assert form_in(page)["note"] == ["Long work"]
    assert not Override.objects.exists()

    guarded.save(PATCHES, form_in(page), confirmed="1")
    assert patch_of("LlamaMLP").note == "Long work"


def test_a_stranger_leaves_nothing_in_a_session(patch):
    Client().post(url_of(patch), {"typist": "first", "note": "Planted"})

    assert not Session.objects.exists()


@pytest.mark.parametrize(("choice", "note"), [("keep", "Old"), ("append", "Old\n\nNew"), ("replace", "New")])
def test_a_bulk_note_asks_what_becomes_of_existing_ones(desk, patch, choice, note):
    desk.correct(patch, note="Old")
    asked = desk.act("patch", "set_note", Patch.objects.all(), note="New", confirmed="1")
    assert "1 already has one" in asked.text
    assert set(Patch.objects.values_list("note", flat=True)) == {"Old", ""}

    for _ in range(2):  # as by a double click
        desk.act("patch", "set_note", Patch.objects.all(), note="New", confirmed="1", existing=choice)
    assert (patch_of("LlamaMLP").note, patch_of("LlamaRMSNorm").note) == (note, "New")


def test_a_bulk_value_asks_before_it_replaces_a_correction(desk, patch):
    desk.correct(patch, role="own")

    assert (
        "1 already has a curated one"
        in desk.act("patch", "set_role", [patch], role="inert", confirmed="1").text
    )
    assert patch_of("LlamaMLP").role == "own"


def test_an_empty_bulk_value_clears_only_if_that_is_ticked(desk, patch):
    assert "Give a value, or tick" in desk.act("patch", "set_target", [patch], target="", confirmed="1").text
    assert (
        "Choose one" in desk.act("patch", "set_target", [patch], target="a.b", clear="on", confirmed="1").text
    )
    assert not Edit.objects.exists()

    desk.act("patch", "set_target", [patch], target="", clear="on", confirmed="1")
    assert patch_of("LlamaMLP").target is None
