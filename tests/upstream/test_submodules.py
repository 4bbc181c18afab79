import pytest

from tests.upstream.wheels import build_index

MODULE = "lib.models.zorb.modeling_zorb"
PARTS = """
from torch import nn

class Attention(nn.Module): ...
class FlashAttention(Attention): ...
class Dense(nn.Module): ...
class Gate(nn.Module): ...

ATTENTIONS = {"eager": Attention, "flash": FlashAttention}

class Sparse(nn.Module):
    def __init__(self):
        self.gate = Gate()

class Layer(nn.Module):
    def __init__(self, config):
        self.attention = ATTENTIONS[config.kind](config)
        self.mlp = Sparse() if config.is_sparse else Dense()
        self.norm = Dense() if config.is_dense else nn.LayerNorm(4)
        self.projection = nn.Linear(4, 4)

    def forward(self):
        self.late = Dense()

class Model(nn.Module):
    def __init__(self, config):
        self.layers = nn.ModuleList([Layer(config) for _ in range(2)])
        self.heads = nn.ModuleList()
        self.heads.append(Dense())

class Heir(Model): ...
"""


def index_of(folder, *sources):
    files = {"__init__.py": "", "models/__init__.py": "", "models/zorb/__init__.py": ""}
    releases = {
        f"{number}.0": files | {"models/zorb/modeling_zorb.py": source}
        for number, source in enumerate(sources, 1)
    }
    return build_index(folder, releases)


@pytest.mark.parametrize(
    ("owner", "route", "found"),
    [
        ("Model", "layers[]", "Layer"),
        ("Model", "heads[]", "Dense"),
        ("Heir", "layers[] attention", "Attention"),
        ("Model", "layers[] mlp gate", "Gate"),
        ("Model", "layers[] mlp", None),
        ("Layer", "norm", None),
        ("Layer", "projection", None),
        ("Layer", "late", None),
        ("Model", "layers", None),
        ("Absent", "layers[]", None),
    ],
)
def test_a_route_leads_to_a_class_only_where_the_source_leaves_no_choice(tmp_path, owner, route, found):
    index = index_of(tmp_path, PARTS)
    assert index.submodule_class(f"{MODULE}.{owner}", route.split()) == (found and f"{MODULE}.{found}")


def test_a_route_that_only_an_earlier_release_has_is_answered_from_that_release(tmp_path):
    index = index_of(tmp_path, PARTS, PARTS.replace("self.gate = Gate()", "self.router = Dense()"))
    assert index.submodule_class(f"{MODULE}.Sparse", ["gate"]) == f"{MODULE}.Gate"
    assert index.submodule_class(f"{MODULE}.Sparse", ["router"]) == f"{MODULE}.Dense"


def test_a_submodule_is_no_member_of_its_class(tmp_path):
    assert index_of(tmp_path, PARTS).lookup(f"{MODULE}.Layer.attention").exists is False
