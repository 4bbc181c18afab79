from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from catalog.domain.vocabulary import Component
from catalog.models import Edit, Job, Override, Patch
from tests.curating import PATCHES, PROJECT, load_rows, messages_in, patch_of, scanned
from tests.factories import load_json


def queues(desk):
    """Each queue's count, which must be the length of the list behind it."""
    found = {}
    for title, _, count, url in desk.get("/admin/").context["queues"]:
        assert len(desk.listed(url)) == count
        found["families" if title == "New families" else title.split()[0].lower()] = count
    return found


def test_a_first_load_is_not_new(desk, patch):
    assert queues(desk) == {
        "failed": 0,
        "new": 0,
        "disputed": 0,
        "unresolved": 1,
        "unconfirmed": 3,
        "patches": 3,
        "families": 0,
    }


def test_scans_and_lists_bring_new_patches_and_verifying_clears_them(desk, patch):
    scanned(["LlamaMLP", "LlamaAttention"])
    load_rows("Trainer.train = train")
    assert queues(desk).items() >= {"new": 2, "unconfirmed": 3}.items()

    desk.act("patch", "verify", Patch.objects.all())
    assert [name for name, count in queues(desk).items() if count] == ["patches"]  # those without a feature


@pytest.fixture
def disputed(desk):
    scanned(["LlamaMLP"])
    desk.correct(patch_of("LlamaMLP"), component="loss")
    scanned(["LlamaMLP"], day=2)
    assert queues(desk)["disputed"] == 0
    scanned(["LlamaMLP"], day=3, component=Component.EXPERTS)
    assert queues(desk)["disputed"] == 1
    return patch_of("LlamaMLP")


@pytest.mark.parametrize(("action", "component"), [("keep_disputed", "loss"), ("reset_disputed", "experts")])
def test_a_dispute_is_settled_either_way_and_undo_reopens_it(desk, disputed, action, component):
    desk.act("patch", action, [disputed])
    assert (patch_of("LlamaMLP").component, queues(desk)["disputed"]) == (component, 0)

    desk.act("edit", "undo", [Edit.objects.first()])
    assert (patch_of("LlamaMLP").component, queues(desk)["disputed"]) == ("loss", 1)


def test_saving_the_form_settles_the_dispute_that_it_shows(desk, disputed):
    assert "Derived: <code>experts</code>" in desk.get(f"{PATCHES}{disputed.id}/change/").text
    desk.correct(disputed)

    assert (Override.objects.get().value, queues(desk)["disputed"]) == ("loss", 0)


def test_a_dispute_that_arose_while_the_form_was_open_stays(desk):
    scanned(["LlamaMLP"])
    url = f"{PATCHES}{patch_of('LlamaMLP').id}/change/"
    stale = desk.form_at(desk.save(url, component="loss", _continue="1").redirect_chain[-1][0])
    scanned(["LlamaMLP"], day=2, component=Component.EXPERTS)
    desk.save(url, stale, note="Unrelated")

    assert queues(desk)["disputed"] == 1


def test_disputed_shipped_curation_can_be_kept(desk):
    scanned(["LlamaMLP"])
    patch = patch_of("LlamaMLP")
    load_json(
        {"curation": [{"subject": "patch", "key": patch.id, "field": "component", "value": "loss"}]},
        shipped=True,
    )
    scanned(["LlamaMLP"], day=2, component=Component.EXPERTS)
    assert queues(desk)["disputed"] == 1

    desk.act("patch", "keep_disputed", [patch])
    assert (patch_of("LlamaMLP").component, queues(desk)["disputed"]) == ("loss", 0)


def test_a_failure_stays_until_it_is_dismissed_or_run_again(desk):
    failed = [Job.objects.create(kind=kind, subject=PROJECT, state="failed") for kind in ("commit", "wheel")]
    assert queues(desk)["failed"] == 2

    desk.act("job", "dismiss", failed[:1])
    desk.act("job", "retry", failed[1:])
    assert queues(desk)["failed"] == 0
    assert Job.objects.get(state="queued").requested_by == "first"


def test_the_desk_says_when_no_worker_runs(desk):
    Job.objects.create(kind="commit", subject=PROJECT)
    assert "no worker" not in desk.get("/admin/").text

    Job.objects.update(queued_at=timezone.now() - timedelta(minutes=5))
    assert "no worker" in desk.get("/admin/").text


def test_the_front_page_leads_to_each_list_that_its_user_may_see(desk):
    model_groups = desk.get("/admin/").context["model_groups"]
    assert {each["model"] for models in model_groups.values() for each in models} == set(
        apps.get_app_config("catalog").get_models()
    )
    assert "Patches" in [each["name"] for each in model_groups["Curate"]]


@pytest.mark.parametrize(
    ("field", "term", "first"),
    [("family", "llama", "llama"), ("family", "BERT", "bert"), ("architectures", "bertmodel", "BertModel")],
)
def test_a_menu_offers_the_typed_name_first(desk, patch, field, term, first):
    asked = {"app_label": "catalog", "model_name": "patch", "field_name": field, "term": term}
    assert desk.get("/admin/autocomplete/", asked).json()["results"][0]["id"] == first


def test_hiding_a_patch_is_called_so(desk, patch):
    assert f"Hid {patch}." in messages_in(desk.correct(patch, hidden="on"))
