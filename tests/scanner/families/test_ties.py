"""A model's name reaches a write from elsewhere: through a caller's test, a table's key or a registration."""

import re

import pytest

PATCHER = """
class Patcher:
    def __enter__(self):
        self.net.forward = fast
"""
HELPER = """
def speed_up(net):
    net.forward = fast
"""
TWENTY = re.findall(
    r"\w+",
    """afmoe bart bloom chatglm cohere dbrx falcon gemma gemma2 gptj
internlm2 jamba llama mistral mixtral mpt olmo phi3 qwen2 qwen3""",
)


@pytest.fixture
def families(scan):
    return lambda code: [set(patch.families) for patch in scan(code).patches]


@pytest.mark.parametrize(
    "tie",
    [
        "TABLE = {'chatglm': Patcher}",
        "TABLE = dict(chatglm=Patcher)",
        "TABLE = {'ChatGLMModel': [Patcher]}",
        "TABLE = {'chatglm': 'acme.fix.Patcher'}",
        "TABLE = {}\nTABLE['chatglm'] = Patcher",
        "TABLE = [('chatglm', Patcher)]",
        "register('chatglm', Patcher)",
        "register('chatglm')(Patcher)",
        "register(Meta('my_label', Patcher, architectures=['ChatGLMModel']))",
        "register(Meta('llama', Patcher, architectures=['ChatGLMModel']))",
        "class Types:\n    glm = 'chatglm'\nregister(Types.glm, loader=Patcher)",
        "@register('chatglm', *['text-generation'])\nclass Config:\n    PATCHER = Patcher",
        "@register('chatglm')\nclass Config:\n    def patcher(self):\n        return Patcher()",
        "@register('chatglm')\nclass Heir(Patcher): pass",
        "class Heir(Patcher):\n    model_type = 'chatglm'",
        "class Heir(Patcher):\n    layer_class = 'ChatGLMModel'",
        "class ChatGLMPatcher(Patcher): pass",
        "def load(config):\n    if config.model_type == 'chatglm':\n        return Patcher()",
    ],
)
def test_a_patcher_is_for_the_model_that_chooses_it(families, tie):
    assert families(PATCHER + tie) == [{"chatglm"}]


@pytest.mark.parametrize(
    "near_miss",
    [
        "",
        "TABLE = {'fast': Patcher}",
        "TABLE = {'clip': Patcher}",
        "TABLE = {'llama3': Patcher, 'linear': Patcher, 'yarn': Patcher}",
        "register('opt', Patcher)",
        "register('chatglm', Other)",
        "@register('chatglm')\nclass Config:\n    def has(self, x):\n        return isinstance(x, Patcher)",
        "@register('chatglm')\nclass Heir(Patcher):\n    def __enter__(self): pass",
        "def load(config):\n    if config.model_type == 'chatglm':\n        pass\n    return Patcher()",
    ],
)
def test_a_patcher_that_no_model_chooses_has_no_family(families, near_miss):
    assert families(PATCHER + near_miss) == [set()]


def test_an_heir_that_extends_a_method_adds_its_model(families):
    code = """
class Heir(Patcher):
    def __enter__(self):
        super().__enter__()
TABLE = {"mixtral": Patcher, "arctic": Heir}
"""
    assert families(PATCHER + code) == [{"mixtral", "arctic"}]


def test_a_base_that_all_models_build_on_is_for_none(families):
    heirs = "".join(f"@register_model('{name}')\nclass Heir{name}(Patcher): pass\n" for name in TWENTY)
    assert families(PATCHER + heirs) == [set()]


def test_one_helper_that_serves_twenty_models_patches_twenty_families(families):
    loaders = "".join(
        f"@register_model('{name}')\ndef load_{at}(net): speed_up(net)\n" for at, name in enumerate(TWENTY)
    )
    assert families(HELPER + loaders) == [set(TWENTY)]


def test_a_helper_that_general_code_calls_as_often_has_no_family(families):
    code = """
def load(net):
    speed_up(net)
def load_special(net):
    if net.config.model_type == "qwen2":
        speed_up(net)
"""
    assert families(HELPER + code) == [set()]


def test_a_function_that_the_package_offers_is_for_any_model(scan_files):
    caller = "def load(net):\n    if net.config.model_type == 'qwen2':\n        speed_up(net)\n"
    files = {"acme/fix.py": HELPER + caller, "acme/__init__.py": "from acme.fix import speed_up"}
    assert [patch.families for patch in scan_files(files).patches] == [()]
    assert [patch.families for patch in scan_files(files | {"acme/__init__.py": ""}).patches] == [("qwen2",)]


def test_a_registration_in_another_file_reaches_the_write(scan_files):
    files = {
        "acme/__init__.py": "",
        "acme/patchers.py": PATCHER,
        "acme/configs.py": """
            from acme.patchers import Patcher
            class Base:
                PATCHER = Patcher
            @register("baichuan")
            class Config(Base): pass
        """,
    }
    assert [patch.families for patch in scan_files(files).patches] == [("baichuan",)]


def test_a_module_that_is_imported_only_for_one_model_is_for_that_model(scan_files):
    files = {
        "acme/__init__.py": "",
        "acme/special.py": "import transformers\ntransformers.Trainer.log = fast",
        "acme/load.py": "def load(model_type):\n    if model_type == 'jamba':\n        import acme.special",
    }
    assert [patch.families for patch in scan_files(files).patches] == [("jamba",)]


def test_a_files_name_counts_only_with_its_imports(scan_files):
    files = {"acme/__init__.py": "", "acme/bloom.py": HELPER}
    assert [patch.families for patch in scan_files(files).patches] == [()]
    files["acme/bloom.py"] += "from transformers import BloomModel"
    assert [patch.families for patch in scan_files(files).patches] == [("bloom",)]


def test_a_files_name_says_nothing_of_what_it_calls_on_import(scan_files):
    files = {
        "acme/__init__.py": "import acme.bloom",
        "acme/bloom.py": "from transformers import BloomModel\nfrom acme.fix import speed_up\nspeed_up(None)",
        "acme/fix.py": "import transformers\ndef speed_up(net):\n    transformers.Trainer.log = fast",
    }
    assert [patch.families for patch in scan_files(files).patches] == [()]


def test_a_model_names_its_language_model_without_patching_it(families):
    code = """
@register("qwen2_vl")
class Config:
    def text_part(self):
        return make_config("qwen2", patcher=Patcher)
"""
    assert families(PATCHER + code) == [{"qwen2_vl"}]


def test_a_registered_model_that_no_fixture_knows_is_a_new_family(scan):
    result = scan(PATCHER + "register(Meta('zorb', Patcher, architectures=['ZorbForCausalLM']))")
    assert (result.patches[0].families, result.new_families) == (("zorb",), ("zorb",))
