"""One project of `factories`' making, and a curator who fills in the admin's forms as a browser would."""

from html.parser import HTMLParser

from django.contrib.auth.models import Group, User
from django.test import Client

from catalog.domain.scan import Scan, SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.ingest.scans import save_scan
from catalog.models import Patch
from tests import factories

PROJECT = "acme/fastllm"
PASSWORD = "a long test password"
PATCHES = "/admin/catalog/patch/"


def load_rows(*statements, project=PROJECT):
    return factories.load_json([f"{project}:fastllm/patch.py: {statement}" for statement in statements])


def scan_of(names, day=1, version=None, path="fastllm/patch.py", **facts):
    """A commit made on that day of March, or a wheel, that replaces these names in Llama's module."""
    kind, ref = (SnapshotKind.WHEEL, None) if version else (SnapshotKind.COMMIT, f"{day:02}" * 20)
    source = SourceInfo(kind, ref, "fastllm", version, f"2026-03-{day:02}", ("fastllm",))
    patches = [
        factories.scanned(name, **{"replacement": None, "line": line, "path": path} | facts)
        for line, name in enumerate(names, 1)
    ]
    return Scan(source, tuple(patches))


def scanned(names, day=1, **options):
    return save_scan(PROJECT, scan_of(names, day, **options))


def patch_of(name):
    return Patch.objects.get(written__endswith=name)


def make_curator(name):
    user = User.objects.create_user(name, is_staff=True)
    user.groups.add(Group.objects.get(name="Curators"))
    return user


class Desk(Client):
    def __init__(self, user):
        super().__init__()
        self.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def form_at(self, url):
        return form_in(self.get(url))

    def save(self, url, form=None, /, **changes):
        """Submit the page's form. False clears a checkbox."""
        data = (self.form_at(url) if form is None else form) | changes
        return self.post(
            url, {name: value for name, value in data.items() if value is not False}, follow=True
        )

    def correct(self, patch, **changes):
        return self.save(f"{PATCHES}{patch.id}/change/", **changes)

    def act(self, model, action, rows, query="", **data):
        selection = {"action": action, "_selected_action": [row.pk for row in rows]}
        return self.post(f"/admin/catalog/{model}/{query}", selection | data, follow=True)

    def listed(self, url):
        return list(self.get(url).context["cl"].result_list)


def messages_in(response):
    return " ".join(map(str, response.context["messages"]))


def form_in(response):
    assert response.status_code == 200
    reader = _FormReader()
    reader.feed(response.text.partition("<main")[2])
    return reader.values


class _FormReader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values = {}
        self.select = self.textarea = None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type")
        if tag == "select":
            self.select = name
        elif tag == "option" and "selected" in attrs:
            self.values.setdefault(self.select, []).append(attrs["value"])
        elif tag == "textarea":
            self.textarea = name
        elif tag == "input" and kind != "submit" and (kind != "checkbox" or "checked" in attrs):
            self.values.setdefault(name, []).append(attrs.get("value", "on" if kind == "checkbox" else ""))

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea] = [data.removeprefix("\n").replace("\n", "\r\n")]
            self.textarea = None
