"""The way in to a write: its trigger, the public function, the user's options, and the area of the file."""

import pytest

HEAD = "import os\nfrom transformers.models.llama import modeling_llama as llama\n"
WRITE = "llama.LlamaMLP.forward = fast"


@pytest.fixture
def patch_in(scan_files):
    """The one patch of a package whose `__init__.py` offers these names of `fix.py`."""

    def scan(code, offered="load"):
        files = {"acme/__init__.py": f"from acme.fix import {offered}", "acme/fix.py": HEAD + code}
        [patch] = scan_files(files).patches
        return patch

    return scan


def options(patch):
    return [(option.name, option.kind, option.default) for option in patch.options]


def test_a_write_at_the_top_runs_on_import(patch_in):
    assert patch_in(f"def load(): ...\n{WRITE}").trigger == "import"


def test_a_function_that_the_module_calls_runs_on_import(patch_in):
    assert patch_in(f"def load(): ...\ndef _fix():\n    {WRITE}\n_fix()").trigger == "import"


@pytest.mark.parametrize(("name", "trigger"), [("apply_kernels", "call"), ("load", "automatic")])
def test_an_offered_function_is_the_entry_point(patch_in, name, trigger):
    patch = patch_in(f"def _fix():\n    {WRITE}\ndef {name}():\n    _fix()", name)
    assert (patch.trigger, patch.entry_points) == (trigger, (name,))


def test_an_argument_of_an_offered_function_is_an_option(patch_in):
    patch = patch_in(f"def load(swiglu=True):\n    if swiglu:\n        {WRITE}")
    assert (patch.trigger, options(patch)) == ("option", [("swiglu", "argument", "True")])


def test_an_internal_parameter_stands_for_what_its_caller_passes(patch_in):
    code = f"def _fix(flag):\n    if flag:\n        {WRITE}\ndef load(*, fused=False):\n    _fix(fused)"
    assert options(patch_in(code)) == [("fused", "argument", "False")]


def test_an_internal_parameter_is_no_option_and_leaves_the_trigger_unknown(patch_in):
    patch = patch_in(f"def _fix(flag):\n    if flag:\n        {WRITE}\ndef load():\n    _fix(probe())")
    assert (patch.trigger, options(patch)) == (None, [])


def test_a_setting_has_the_default_that_its_class_declares(patch_in):
    code = f"""
class TrainConfig:
    packing: bool = field(default=False)
def _fix():
    {WRITE}
def load(cfg):
    if cfg.packing:
        _fix()
"""
    patch = patch_in(code)
    assert (patch.trigger, options(patch)) == ("option", [("packing", "setting", "False")])


def test_a_checkpoints_config_is_no_setting(patch_in):
    assert options(patch_in(f"def load(model):\n    if model.config.is_causal:\n        {WRITE}")) == []


@pytest.mark.parametrize(("op", "trigger"), [("==", "option"), ("!=", "import")])
def test_a_variable_is_the_trigger_only_if_it_must_be_set(patch_in, op, trigger):
    patch = patch_in(f"def load(): ...\nif os.getenv('ACME_FAST', '0') {op} '1':\n    {WRITE}")
    assert (patch.trigger, options(patch)) == (trigger, [("ACME_FAST", "environment", "'0'")])


def test_what_turns_a_caller_off_is_not_listed(patch_in):
    code = f"def _fix():\n    {WRITE}\ndef load(dry_run=False):\n    if not dry_run:\n        _fix()"
    patch = patch_in(code)
    assert (patch.trigger, options(patch)) == ("automatic", [])


@pytest.mark.parametrize(
    ("code", "trigger"),
    [
        (f"def _fix():\n    {WRITE}", "unused"),
        (f"def fix():\n    {WRITE}", "unused"),
        (f"def _fix():\n    {WRITE}\ndef _old():\n    _fix()", "unused"),
        (f"def _fix():\n    {WRITE}\n    _again()\ndef _again():\n    _fix()", "unused"),
        (f"@register\ndef _fix():\n    {WRITE}", None),
        (f"def _fix():\n    {WRITE}\nHOOK = 'hooks:_fix'", None),
    ],
)
def test_code_is_unused_only_if_nothing_can_reach_it(patch_in, code, trigger):
    assert patch_in(f"def load(): ...\n{code}").trigger == trigger


def test_a_package_that_offers_nothing_leaves_its_public_functions_to_users(scan):
    [patch] = scan(f"def speed_up():\n    {WRITE}").patches
    assert (patch.trigger, patch.entry_points) == ("call", ("speed_up",))


@pytest.mark.parametrize(
    ("path", "area"),
    [
        ("examples/train.py", "examples"),
        ("acme/examples/train.py", "examples"),
        ("scripts/convert.py", "scripts"),
        ("studio/backend/run.py", "app"),
        ("acme/tools/convert.py", None),
        ("acme/fix.py", None),
    ],
)
def test_the_area_of_a_file(scan_files, path, area):
    [patch] = scan_files({"acme/__init__.py": "", path: HEAD + WRITE}).patches
    assert patch.area == area
