"""What always holds of `fixtures/features/`, against the shipped patches in force."""

from collections import defaultdict

import pytest

from catalog import locations
from catalog.domain.features import matches
from catalog.domain.grouping import grouped
from catalog.formats.lists import read_file
from catalog.ingest.loading import load_shipped, load_shipped_without_history
from catalog.models import Feature, Patch
from catalog.queries.exports.objects import patch_objects
from catalog.queries.known_features import read_features


@pytest.mark.django_db
def test_every_rule_fits_a_patch_and_no_patch_is_claimed_twice():
    load_shipped()
    patches = list(patch_objects(Patch.objects.in_force()))
    of_project = defaultdict(list, grouped(patches, lambda patch: patch["repository"]))
    idle = [
        (feature.id, rule)
        for feature in Feature.objects.all()
        for rule in [*feature.rules, *feature.exceptions]
        if not any(matches(rule, patch) for patch in of_project[feature.repository_id])
    ]
    known = read_features()
    claims = {patch["id"]: [each["id"] for each in known.claiming(patch)] for patch in patches}
    assert known.by_id
    assert (idle, {key: ids for key, ids in claims.items() if len(ids) > 1}) == ([], {})
    assert list(Feature.objects.filter(through=None, patch_count=0)) == []
    assert list(Feature.objects.filter(through=None, declared__has_key="through")) == []


def test_each_file_is_named_after_the_one_project_that_it_describes():
    for path in locations.FIXTURES.glob("features/*.json"):
        document = read_file(path)
        [project] = document.repositories
        assert (project["name"].replace("/", "+"), "description" in project) == (path.stem, True)
        assert {each["repository"] for each in document.features} <= {project["name"]}


@pytest.mark.django_db
def test_the_newest_scans_alone_give_the_patches_in_force_and_their_features():
    def in_force():
        return set(Patch.objects.in_force().values_list("id", "target", "family", "feature"))

    load_shipped_without_history()
    without_history = in_force()
    assert load_shipped_without_history() is None
    load_shipped()
    assert without_history == in_force()
