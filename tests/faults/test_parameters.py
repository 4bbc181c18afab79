"""Seeded awkward input for every public address and admin list. None may be answered with a 5xx."""

import random
import re
from urllib.parse import quote, urlencode

import pytest
from django.contrib import admin
from django.urls import URLResolver, get_resolver, reverse

from catalog.queries.filters.lists import (
    ArchitectureFilter,
    FeatureFilter,
    FileFilter,
    RepositoryFilter,
    TargetFilter,
)
from catalog.queries.releases.changes import ChangeFilter
from tests.factories import KERNELS, LLAMA, PATH, TUNER, feature, load_features, patch, save, scanned, wheel

AWKWARD = [
    *(
        "\0",
        "a\0b",
        "",
        " ",
        "\n",
        "\r\nSet-Cookie: a=b",
        "-1",
        "0",
        "9" * 9,
        "9" * 30,
        "9" * 5000,
        "1e9",
        "²",
        "٣",
    ),
    *(
        "%",
        "_",
        "\\",
        "*",
        '"',
        "'",
        "a OR b",
        "NEAR(a b)",
        "-",
        "--",
        "((",
        "[",
        "a[",
        ".",
        "..",
        "a..b",
        "/",
        "../",
    ),
    *("x" * 299, "x" * 501, "a." * 140, "a " * 13, "模型" * 140, "ﷺ" * 100, "İß", "\u202e", "🦙", "\uffff"),
    *("<script>alert(1)</script>", "{0}", "%s", "transformers.", "transformers[", "none", "==", "a==", "1!2"),
]
PLAUSIBLE = [
    *("llama", "LlamaForCausalLM", KERNELS, TUNER, f"{LLAMA}.LlamaMLP", "transformers", "patch", "2", "true"),
    *("4.57.1", "5.0.0", "-family", "name", "transformers==4.57.1", "kernels==1.0", "upstream", "projects"),
]
FILTERS = (ChangeFilter, ArchitectureFilter, FeatureFilter, FileFilter, RepositoryFilter, TargetFilter)
NAMES = sorted(
    {name for each in FILTERS for name in each.base_filters}
    | {"page", "page_size", "from", "to", "p", "lang", "version", "format", "group"}
)
AUDIT_NAMES = ["pin", "pin", "guess", "seen", "error", "architecture", "remote", "unknown_packages"]
ADMIN_NAMES = [
    "q",
    "p",
    "o",
    "all",
    "queue",
    "id",
    "id__in",
    "repository",
    "role__exact",
    "_to_field",
    "_popup",
]
_PART = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from () if route == "/admin/" else routes(each.url_patterns, route)
        else:
            yield route


def known_parts(route):
    names = {
        "architectures": "LlamaForCausalLM",
        "strips": KERNELS,
        "families": "llama",
        "repositories": "Kernels" if "<str:owner>" in route else KERNELS,
    }
    name = next((name for section, name in names.items() if section in route), f"{LLAMA}.LlamaMLP")
    fixed = {"owner": "acme", "path": PATH, "version": "1.0", "library": "transformers", "section": "targets"}
    key = feature()["id"] if "features" in route else patch("LlamaMLP").id
    return (
        fixed
        | dict.fromkeys(("id", "patch_id", "feature_id"), key)
        | {"name": name, "rest": "MLP", "family": "llama"}
    )


def filled(route, parts):
    return _PART.sub(lambda part: quote(parts[part[1]]), route)


def queries(chance, names, count):
    for _ in range(count):
        values = [
            chance.choice(chance.choice((AWKWARD, PLAUSIBLE))) for _ in range(chance.choice((1, 1, 2, 3)))
        ]
        yield urlencode([(chance.choice(names), value) for value in values])


def failures(client, addresses):
    client.raise_request_exception = False
    responses = ((address, client.get(address)) for address in addresses)
    return [
        address[:200]
        for address, response in responses
        if response.status_code >= 500
        or (b"<script>alert" in response.getvalue() and "html" in response["Content-Type"])
    ]


@pytest.fixture(autouse=True)
def released(sample):
    save(wheel("1.0", scanned(path="kernels/patch.py")))
    load_features(feature())


def test_no_query_string_breaks_a_public_address(client, rounds):
    chance, addresses = random.Random(1), []
    for route in routes():
        path = filled(route, known_parts(route))
        assert client.get(path, follow=True).status_code in (200, 405), path
        tries = 2 if route in ("/api/v1/schema/", "/api/docs/") or "<" in route else 25
        names = AUDIT_NAMES if route == "/audit/" else NAMES
        addresses += [f"{path}?{query}" for query in queries(chance, names, tries * rounds)]
    addresses += [f"/patches/?{urlencode({'q': text})}" for text in AWKWARD] + ["/patches/?q=%ff%ed%a0%80"]
    assert failures(client, addresses) == []


def test_no_name_in_a_path_breaks_it(client, rounds):
    chance, addresses = random.Random(2), []
    for route in routes():
        known = known_parts(route)
        for part in _PART.findall(route):
            texts = ["\0", *chance.sample(AWKWARD, min(6 * rounds, len(AWKWARD)))]
            addresses += [
                filled(route, known | {part: start + text}) for text in texts for start in ("", known[part])
            ]
    assert failures(client, addresses) == []


def test_no_query_string_breaks_an_admin_list(admin_client, rounds):
    chance = random.Random(3)
    lists = [
        reverse(f"admin:catalog_{model._meta.model_name}_changelist")
        for model in admin.site._registry
        if model._meta.app_label == "catalog"
    ]
    addresses = [f"{path}?{query}" for path in lists for query in queries(chance, ADMIN_NAMES, 8 * rounds)]
    assert failures(admin_client, addresses) == []
