"""A patch's facts, line and link are those of one snapshot."""

import re

import pytest

from catalog.domain.conditions import Condition, Kind
from catalog.models import Feature, Patch
from catalog.templatetags.sources import place_link
from tests.factories import KERNELS, PATH, commit, feature, load_features, load_json, save, scanned, wheel

pytestmark = pytest.mark.django_db
HOME = f"https://github.com/{KERNELS}"
IN_WHEEL = PATH.removeprefix("src/")
NEW_ENOUGH = (Condition(Kind.VERSION, "transformers", ">=", "4.50"),)


def committed(**facts):
    return commit(1, scanned(replacement_path=PATH, replacement_line=3, **facts))


def released(**facts):
    found = scanned(line=40, path=IN_WHEEL, replacement_path=IN_WHEEL, replacement_line=33, **facts)
    return wheel("2.0", found, day=2)


def tag(files, version="2.0", name="v2.0"):
    load_json({"repositories": [{"name": KERNELS, "tags": {version: {"tag": name, "files": files}}}]})


def shown():
    patch = Patch.objects.get()
    return patch.release or "commit", patch.line, patch.details["replacement_line"], patch.source_kind


def replacement_url(patch):
    place = patch.details["replacement_path"], patch.details["replacement_line"]
    return re.search('href="(.*?)"', place_link(patch.repository, patch.commit or patch.release, *place))[1]


def test_an_older_commit_that_says_the_same_gives_the_line_and_the_link():
    save(committed())
    save(released())
    assert shown() == ("commit", 10, 3, "line")
    assert replacement_url(Patch.objects.get()) == f"{HOME}/blob/{1:040x}/{PATH}#L3"


def test_a_newer_release_that_differs_gives_everything_and_links_to_the_file():
    save(committed())
    save(released(conditions=NEW_ENOUGH))
    patch = Patch.objects.get()
    assert shown() == ("2.0", 40, 33, "file")
    assert (patch.commit, len(patch.details["conditions"])) == ("", 1)
    assert (patch.source_url, replacement_url(patch)) == (f"{HOME}/blob/HEAD/{PATH}", HOME)


def test_a_release_links_to_its_line_only_where_its_tag_holds_the_file():
    save(released())
    load_features(feature(source=f"{IN_WHEEL}:7", read_in="2.0"))
    tag({"kernels/other.py": "src/kernels/other.py"})
    assert (Patch.objects.get().source_url, shown()[-1], Feature.objects.get().source_url) == (
        HOME,
        "repository",
        HOME,
    )
    tag({IN_WHEEL: PATH}, "HEAD", "HEAD")
    assert Patch.objects.get().source_url == Feature.objects.get().source_url == f"{HOME}/blob/HEAD/{PATH}"
    tag({IN_WHEEL: PATH})
    patch = Patch.objects.get()
    assert (patch.source_url, patch.file.source_url) == (
        f"{HOME}/blob/v2.0/{PATH}#L40",
        f"{HOME}/blob/v2.0/{PATH}",
    )
    assert replacement_url(patch) == f"{HOME}/blob/v2.0/{PATH}#L33"
    assert Feature.objects.get().source_url == f"{HOME}/blob/v2.0/{PATH}#L7"


@pytest.mark.parametrize("branch", [{"conditions": NEW_ENOUGH}, {"families": ("mistral",)}], ids=str)
def test_a_write_keeps_its_id_when_an_earlier_branch_gains_the_same_one(branch):
    save(commit(1, scanned(line=10)))
    key = Patch.objects.get().id
    save(commit(2, scanned(line=10, **branch), scanned(line=20)))
    assert Patch.objects.get(id=key).line == 20


def test_source_order_decides_where_a_better_scan_tells_two_branches_apart():
    save(commit(1, scanned(line=10), scanned(line=20)))
    before = dict(Patch.objects.values_list("id", "line"))
    save(commit(1, scanned(line=10, conditions=NEW_ENOUGH), scanned(line=20)))
    assert dict(Patch.objects.values_list("id", "line")) == before
