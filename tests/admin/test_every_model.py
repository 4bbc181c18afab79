import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.models import Job, Override, Patch, Upload
from tests.curating import PASSWORD, PATCHES, PROJECT, Desk, load_rows, make_curator, patch_of, scanned
from tests.factories import feature, load_features, load_json

MODELS = list(apps.get_app_config("catalog").get_models())
MARKUP = "<img src=x onerror=alert(1)>"


def list_of(model):
    return f"/admin/catalog/{model._meta.model_name}/"


@pytest.fixture
def full(desk, patch):
    """A row in every table, with markup wherever text is free."""
    load_json({"architectures": [{"name": "AcmeModel", "listed_by": ["vllm"], "note": MARKUP}]})
    scanned(["LlamaMLP", f"X[{MARKUP}]"], path=f"fastllm/{MARKUP}.py", replacement=MARKUP)
    rules = [{"target": "*MLP"}, {"path": MARKUP}]
    load_features(feature(repository=PROJECT, title=MARKUP, summary=MARKUP, rules=rules))
    desk.correct(patch_of(f"{MARKUP}]"), note=MARKUP, why=MARKUP, _continue="1")
    place = {"subject": "patch", "key": "elsewhere", "field": "note"}
    identity = {"id": "elsewhere", "repository": PROJECT, "written": MARKUP}
    withdrawn = place | {"reason": MARKUP, "decided_at": "2026-01-01"}
    load_json({"withdrawn": [withdrawn], "identities": [identity]})
    desk.save(f"{PATCHES}add/", repository=PROJECT, path=f"{MARKUP}.py", statement=f"A.b = '{MARKUP}'")
    Job.objects.create(kind="commit", subject=PROJECT, state="failed", outcome=MARKUP, log=MARKUP)
    Upload.objects.create(name=MARKUP, content=b"x", author="first")


def test_every_model_has_a_list_a_search_filters_and_pages_where_markup_stays_text(desk, full):
    for model in MODELS:
        listing = desk.get(list_of(model))
        changelist = listing.context["cl"]
        assert changelist.result_list, model
        urls = [f"{list_of(model)}{quote(str(row.pk))}/change/" for row in changelist.result_list[:5]]
        urls += [f"{list_of(model)}?{query}" for query in (f"q={MARKUP}", "q=%00", "_facets=True&q=acme")]
        urls += [f"{list_of(model)}?o={column}" for column in range(1, len(changelist.list_display))]
        for spec in changelist.filter_specs:
            urls += [
                list_of(model) + choice["query_string"] for choice in list(spec.choices(changelist))[1:3]
            ]
        for response in [listing, *(desk.get(url, follow=True) for url in urls)]:
            assert response.status_code == 200
            assert "e=1" not in response.request["QUERY_STRING"].split("&")
            assert "<img src=x" not in response.text
            assert "<style" not in response.text


def test_queries_do_not_grow_with_the_rows(desk, full):
    def counts():
        found = {}
        for url in [
            "/admin/",
            *map(list_of, MODELS),
            f"{PATCHES}{Patch.objects.get(note=MARKUP).id}/change/",
        ]:
            with CaptureQueriesContext(connection) as queries:
                desk.get(url)
            found[url] = len(queries)
        return found

    before = counts()
    for number in range(3):
        load_rows(*(f"modeling_bert.Bert{each} = Fast" for each in range(9)), project=f"more/project{number}")
        scanned([f"Llama{each}" for each in range(number + 3)], day=number + 2)
        desk.act("patch", "verify", Patch.objects.all())

    assert counts() == before
    assert max(before.values()) <= 22


def test_curators_cannot_manage_users(desk):
    urls = ["/admin/auth/user/", "/admin/auth/user/add/", "/admin/auth/group/", "/admin/axes/accessattempt/"]
    assert {desk.get(url).status_code for url in urls} == {403}
    assert all(admin.site.is_registered(model) for model in MODELS)


@pytest.mark.parametrize(
    "url", ["/admin/", "/admin/load/", "/admin/curation.json", "/admin/catalog/repository/add/"]
)
def test_only_staff_get_in(client, db, url):
    member = make_curator("member")
    User.objects.update(is_staff=False)
    for visitor in (client, Desk(member)):
        response = visitor.post(url, {"project": PROJECT, "_scan": "1"})
        assert response.url.startswith("/admin/login/")
    assert not Job.objects.exists()


def test_staff_who_may_only_view_change_nothing(patch):
    viewer = User.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    desk = Desk(viewer)

    assert 'name="_save"' not in desk.get(f"{PATCHES}{patch.id}/change/").text
    assert desk.correct(patch, role="own").status_code == 403
    assert desk.get("/admin/load/").status_code == 403
    assert desk.post("/admin/catalog/repository/add/", {"project": "a/b", "_scan": "1"}).status_code == 403
    desk.act("patch", "hide", [patch])
    desk.act("repository", "scan", [patch.repository])
    assert not (Override.objects.exists() or Job.objects.exists())


def test_logins_are_throttled_by_name(client, db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    for name in ("first", "second"):
        User.objects.create_user(name, password=PASSWORD, is_staff=True)

    def log_in(name, password):
        return client.post("/admin/login/", {"username": name, "password": password})

    for _ in range(5):
        log_in("first", "wrong")
    locked = log_in("first", PASSWORD)
    assert (locked.status_code, "Too many attempts" in locked.text) == (429, True)
    assert log_in("second", PASSWORD).status_code == 302


def test_the_admin_passes_djangos_checks():
    admin.autodiscover()
    assert admin.site.is_registered(Patch)
    assert admin.site.check(None) == []
