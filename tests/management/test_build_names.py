import json
import zipfile
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from catalog import locations
from catalog.management.naming.table import OWN_ORIGIN, read_plan

pytestmark = pytest.mark.django_db

SWIFT = """
raise SystemExit("This file must not be run.")
register_model(ModelMeta(T.one, [ModelGroup([
    Model('mirror/One-7B', 'maker/One-7B'), Model('mirror/One-1B'), Model(hf_model_id='maker/One-3B'),
    Model('maker/One-7B:audio'), Model('maker/Wrong-7B'), Model('maker/Corrected-7B'),
])], architectures=['UnheardOfModel', 'ChatGLMModel', 'ChatGLMForConditionalGeneration']))
register_model(ModelMeta(T.two, [ModelGroup([Model('maker/Either-7B')])],
    architectures=['LlamaForCausalLM', 'MistralForCausalLM']))
register_model(ModelMeta(T.three, [ModelGroup([Model('maker/Unsaid-7B')])]))
"""
TRANSFORMERS = {
    "transformers/models/gemma/configuration_gemma.py": '@auto_docstring(checkpoint="maker/gemma-7b")',
    "transformers/models/helium/configuration_helium.py": '@auto_docstring(checkpoint="maker/gemma-7b")',
    "transformers/models/bert/modeling_bert.py": (
        '_CHECKPOINT_FOR_DOC = "maker/bert-a"\n'
        'BERT_PRETRAINED_MODEL_ARCHIVE_LIST = [\n    "maker/bert-b",\n    # "maker/bert-c",\n]\n'
    ),
}
LENS = "transformer_lens/tools/model_registry/data"
SURVEYED = ["maker/Two-7B", "maker/one-7b", "stranger/Three-7B", "copier/One-7B"]
PLAN = {
    "sources": [
        {"package": "ms-swift", "version": "1.0"},
        {"package": "transformer-lens", "version": "1.0", "owners": ["maker"]},
        {"package": "transformers", "version": "1.0"},
    ],
    "left_out": ["*/Wrong-*"],
    "copies": ["copier/*"],
    "checkpoints": {"MistralForCausalLM": ["maker/Corrected-7B"]},
}


def write_wheel(folder, name, files):
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(tmp_path))
    models = [{"model_id": each, "architecture_id": "LlamaForCausalLM"} for each in SURVEYED]
    gaps = [
        {"architecture_id": "OrionForCausalLM", "sample_models": ["maker/Four-7B"]},
        {"architecture_id": "UnheardOfModel", "sample_models": ["maker/Five-7B"]},
    ]
    survey = {
        f"{LENS}/supported_models.json": json.dumps({"models": models}),
        f"{LENS}/architecture_gaps.json": json.dumps({"gaps": gaps}),
    }
    write_wheel(tmp_path, "ms_swift", {"swift/model/models/some.py": SWIFT})
    write_wheel(tmp_path, "transformer_lens", survey)
    write_wheel(tmp_path, "transformers", TRANSFORMERS)

    def run(output=tmp_path / "names.json", **changes):
        (tmp_path / "plan.json").write_text(json.dumps(PLAN | changes))
        call_command("build_names", plan=tmp_path / "plan.json", output=output, stdout=StringIO())
        return output.read_bytes()

    return run


def test_each_id_is_taken_from_the_first_source_that_is_sure_of_it(build):
    groups = json.loads(build())["checkpoints"]
    assert [(each["architecture"], each["origin"], each["ids"], "copies" in each) for each in groups] == [
        ("BertForMaskedLM", "transformers 1.0", ["maker/bert-a", "maker/bert-b"], False),
        ("ChatGLMModel", "ms-swift 1.0", ["maker/One-3B", "maker/One-7B", "mirror/One-1B"], False),
        ("GemmaForCausalLM", "transformers 1.0", ["maker/gemma-7b"], False),
        ("LlamaForCausalLM", "transformer-lens 1.0", ["maker/Two-7B"], False),
        ("LlamaForCausalLM", "transformer-lens 1.0", ["copier/One-7B"], True),
        ("MistralForCausalLM", OWN_ORIGIN, ["maker/Corrected-7B"], False),
        ("OrionForCausalLM", "transformer-lens 1.0", ["maker/Four-7B"], False),
    ]


def test_a_family_stands_for_its_checkpoints_class_or_else_its_main_one(build):
    families = json.loads(build())["families"]
    assert (families["chatglm"], families["clip"]) == ("ChatGLMModel", "CLIPModel")


def test_the_order_of_files_in_a_wheel_does_not_change_the_bytes(build, tmp_path):
    first = build()
    write_wheel(tmp_path, "transformers", dict(reversed(TRANSFORMERS.items())))
    assert build() == first


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sources": 3}, "not a readable plan"),
        ({"sources": [{"package": "torch", "version": "2.0"}]}, "names torch, but only"),
        ({"checkpoints": {"UnheardOfModel": ["maker/x"]}}, "an architecture with a family"),
        ({"checkpoints": {"LlamaForCausalLM": ["ownerless"]}}, "must be OWNER/NAME"),
    ],
)
def test_a_bad_plan_is_refused(build, changes, message):
    with pytest.raises(CommandError, match=message):
        build(**changes)


@pytest.mark.parametrize("files", [{"swift/moved.py": SWIFT}, {"swift/model/models/some.py": "def ("}])
def test_a_wheel_that_lists_its_models_otherwise_stops_the_build(build, tmp_path, files):
    write_wheel(tmp_path, "ms_swift", files)
    with pytest.raises(CommandError, match="does not list models as expected"):
        build()
    assert not (tmp_path / "names.json").exists()


def test_an_output_that_cannot_be_written_is_reported(build, tmp_path):
    with pytest.raises(CommandError, match="Could not write"):
        build(output=tmp_path / "missing" / "names.json")


def test_the_shipped_table_was_built_from_the_shipped_plan():
    plan = read_plan(locations.FIXTURES / "model-name-plan.json")
    table = json.loads(locations.SHIPPED_MODEL_NAMES.read_bytes())
    assert table["origins"] == [OWN_ORIGIN, *(f"{each.package} {each.version}" for each in plan.sources)]
    own = [group for group in table["checkpoints"] if group["origin"] == OWN_ORIGIN]
    assert {(each, group["architecture"]) for group in own for each in group["ids"]} == set(plan.checkpoints)
