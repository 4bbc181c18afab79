"""What always holds of `fixtures/families.json`."""

import json
import re
from collections import Counter

import pytest

from catalog import locations
from catalog.resolve.families import family_key, shipped_families, shipped_family_names

TEXT = locations.SHIPPED_FAMILIES.read_text()
WITHOUT_FAMILY = json.loads(TEXT)["architectures"]
ARCHITECTURES = [name for record in shipped_families() for name in record.get("architectures", ())]


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


def test_every_listed_architecture_has_a_family_or_a_reason(index):
    listed = json.loads((locations.FIXTURES / "architectures.json").read_bytes())["architectures"]
    placed = {*index.model_classes(), *ARCHITECTURES}
    reasons = {record["name"]: record["no_family"] for record in WITHOUT_FAMILY}
    assert {record["name"] for record in listed} - placed == reasons.keys()
    assert all(reasons.values())


def test_a_spelling_belongs_to_one_family(index):
    names = index.families() | {record["name"] for record in shipped_families()}
    spellings = [each for record in shipped_families() for each in record.get("spellings", ())]
    assert repeated(map(family_key, [*names, *spellings])) == []


def test_an_architecture_belongs_to_one_family():
    assert repeated(ARCHITECTURES) == []


def test_no_architecture_is_one_that_transformers_defines(index):
    assert index.model_classes().keys() & ARCHITECTURES == set()


def test_a_family_lives_in_transformers_exactly_when_the_index_has_it(index):
    for record in shipped_families():
        allowed = {"transformers"} if record["name"] in index.families() else {"hub", "engine"}
        assert record["location"] in allowed, record["name"]


def test_records_have_only_known_fields_and_plain_names():
    for record in shipped_families():
        assert record.keys() <= {
            "name",
            "location",
            "spellings",
            "architectures",
            "engine_modules",
            "note",
        }, record
        assert re.fullmatch(r"[a-z][a-z0-9_]*", record["name"])
    assert all(name.isidentifier() for name in ARCHITECTURES)


@pytest.mark.parametrize("records", [shipped_families(), WITHOUT_FAMILY], ids=["families", "architectures"])
def test_records_are_sorted_and_each_has_its_own_line(records):
    names = [record["name"] for record in records]
    assert names == sorted(set(names))
    assert {json.dumps(record) for record in records} <= {line.rstrip(",") for line in TEXT.splitlines()}


@pytest.mark.parametrize(
    ("spelling", "family"),
    [
        ("gemma3_text", "gemma3"),
        ("openai-gpt", "openai"),
        ("commandr", "cohere"),
        ("chatglm2", "chatglm"),
        ("RefinedWebModel", "falcon"),
        ("qwen_vl", "qwen"),
        ("internvl", "internvl"),
        ("internvl_chat", "internvl_chat"),
        ("vicuna", None),
        ("vision", None),
        ("moe", None),
        ("qwen3_5_mtp", None),
    ],
)
def test_a_spelling_leads_to_its_family_and_a_product_or_common_word_to_none(index, spelling, family):
    assert shipped_family_names(index).of_model_type(spelling) == family


def test_a_package_that_transformers_never_had_may_spell_a_family(index):
    names = shipped_family_names(index)
    assert names.of_path("transformers.models.step3p5.modeling_step3p5.Step3p5MLP") == "step3p7"
    assert names.of_path("transformers.models.unheard_of.modeling_unheard_of.Net") == "unheard_of"
