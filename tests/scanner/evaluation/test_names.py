"""Names are resolved as Python would resolve them."""

import pytest

from tests.scanner.snippets import LLAMA, PRELUDE, brief


@pytest.mark.parametrize(
    "owner",
    [
        f"importlib.import_module('{LLAMA}')",
        "importlib.import_module('.modeling_llama', 'transformers.models.llama')",
        "importlib.import_module(f'transformers.models.{KIND}.modeling_{KIND}')",
        "importlib.import_module('transformers.models.%s.modeling_%s' % (KIND, KIND))",
        "importlib.import_module('transformers.models.{0}.modeling_{0}'.format(KIND))",
        "importlib.import_module('.'.join(['transformers.models', KIND, 'modeling_' + KIND]))",
        f"__import__('{LLAMA}', fromlist=['x'])",
        f"sys.modules['{LLAMA}']",
        f"sys.modules.get('{LLAMA}')",
        "getattr(transformers.models.llama, 'modeling_llama', None)",
        "{'a': ml}['a']",
        "(None or ml)",
        "(lambda: ml)()",
        f"eval('{LLAMA}')",
    ],
)
def test_ways_to_reach_a_module(found, owner):
    assert found(f"KIND = 'llama'\nowner = {owner}\nowner.rotate_half = fast") == ["4 L.rotate_half"]


def test_an_import_holds_only_in_its_function(found):
    code = """
        def one():
            from transformers import Trainer as Thing
            Thing.log = fast
        def other():
            Thing.size = 3
    """
    assert found(code) == ["4 transformers.trainer.Trainer.log"]


def test_a_class_body_does_not_hide_a_global_from_its_methods(found):
    code = """
        class Fixer:
            ml = None
            def apply(self):
                ml.rotate_half = fast
    """
    assert found(code) == ["5 L.rotate_half"]


def test_each_branch_keeps_its_own_import(found):
    code = """
        def fix(kind):
            if kind == "a":
                from transformers import Trainer as Thing
                Thing.log = fast
                return
            Thing = LlamaMLP
            Thing.forward = fast
    """
    assert found(code) == ["5 transformers.trainer.Trainer.log", "8 L.LlamaMLP.forward"]


@pytest.mark.parametrize(
    "statement",
    [
        "from .compat import ml",
        "from acme.compat import *",
        "from . import compat; ml = compat.ml",
        "import acme.compat; ml = acme.compat.ml",
        "from acme import ml",
    ],
)
@pytest.mark.parametrize("root", ["", "src/"])
def test_names_pass_through_the_projects_modules(scan_files, statement, root):
    files = {
        f"{root}acme/__init__.py": "from .compat import ml",
        f"{root}acme/compat.py": PRELUDE,
        f"{root}acme/fix.py": f"{statement}\nml.rotate_half = fast",
    }
    assert list(map(brief, scan_files(files).patches)) == ["2 L.rotate_half"]


def test_a_star_import_from_a_library_is_looked_up_in_the_index(scan_files):
    files = {"fix.py": f"from {LLAMA} import *\nLlamaMLP.forward = fast\nOther.size = 3"}
    assert list(map(brief, scan_files(files).patches)) == ["2 L.LlamaMLP.forward"]


def test_a_folder_named_like_a_library_does_not_hide_it(scan_files):
    files = {
        "acme/__init__.py": "",
        "acme/transformers/__init__.py": "",
        "acme/transformers/fix.py": "from transformers import Trainer\nTrainer.log = fast",
    }
    assert [patch.target for patch in scan_files(files).patches] == ["transformers.trainer.Trainer.log"]


def test_a_library_does_not_patch_itself(scan_files):
    files = {
        "vllm/__init__.py": "",
        "vllm/engine.py": "class Engine: pass",
        "vllm/fix.py": "from vllm.engine import Engine\nimport vllm._C as c\nEngine.step = c.add = fast",
    }
    assert scan_files(files).patches == ()


def test_a_subpackage_named_like_a_library_is_the_projects_own(scan_files):
    files = {
        "acme/__init__.py": "import transformers",
        "acme/transformers/__init__.py": "",
        "acme/transformers/trainer.py": "class Trainer: ...",
        "acme/fix.py": "import acme.transformers.trainer\nacme.transformers.trainer.Trainer.train = fast",
    }
    assert not scan_files(files).patches
