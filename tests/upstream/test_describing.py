import json

import pytest

from catalog.domain.errors import InputError
from catalog.upstream.describing import describe_foreign
from catalog.upstream.wheel_reader import Wheel
from tests.upstream.wheels import build_index, write_wheel

TORCH = {
    "nn/modules/module.py": "def _stub(self, *input): ...\nclass Module:\n    forward = _stub",
    "utils/__init__.py": "from .saving import checkpoint, unused, Policy",
    "utils/saving.py": "def checkpoint(function, *args): ...\ndef unused(): ...\nclass Policy: ...",
}


@pytest.fixture
def importer(tmp_path):
    return build_index(tmp_path, {"1": {"m.py": "from torch.utils import checkpoint, Policy, gone"}})


def test_only_imported_functions_and_the_members_of_module_are_described(tmp_path, importer):
    wheel = Wheel(write_wheel(tmp_path, "torch", "2.0", TORCH))
    assert json.loads(describe_foreign(importer, [wheel])) == {
        "releases": {"torch": "2.0"},
        "torch.nn.Module": {"forward": {"kind": "function", "parameters": "self, *input"}},
        "functions": {"torch.utils.checkpoint": {"kind": "function", "parameters": "function, *args"}},
    }


def test_a_description_without_torch_is_refused(tmp_path, importer):
    with pytest.raises(InputError, match="must be torch's"):
        describe_foreign(importer, [Wheel(write_wheel(tmp_path, "oak", "1", {}))])
