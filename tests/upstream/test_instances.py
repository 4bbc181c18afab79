"""The attributes of instances, the bodies of functions, and routes through both."""

import pytest

from tests.upstream.wheels import build_index

PARTS = """
from dataclasses import dataclass
from torch import nn

class Config: ...
class Part(nn.Module):
    def forward(self, x, *, scale=1):
        return x, None
class Base(nn.Module):
    def __init__(self, config: Config):
        self.config = config
        self.register_buffer("steps", 0)
        self._build()
    def _build(self):
        self.left, self.right = 1, 2
    def resize(self):
        self.size = 3
class Model(Base):
    hint: int
    def __init__(self):
        self.part = Part()
        self.parts = nn.ModuleList([Part() for _ in range(2)])
    @property
    def alias(self):
        return self.part
    def forward(self, x):
        return self.part(x)
    def report(self):
        return Result(loss=1)
class Loose:
    def __init__(self, **given):
        for name in given:
            setattr(self, name, given[name])
class Hooked:
    def __getattr__(self, name): ...
class Foreign(heron.Base): ...
@dataclass
class Result:
    loss: float
"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return build_index(tmp_path_factory.mktemp("index"), {"1": {"parts.py": PARTS}})


@pytest.mark.parametrize(
    ("name", "exists", "kind"),
    [
        ("Model.part", True, "Part"),
        ("Model.parts[]", True, "Part"),
        ("Model.alias", True, "Part"),
        ("Model.config", True, "Config"),
        ("Model.steps", True, None),
        ("Model.right", True, None),
        ("Model.forward", True, None),
        ("Model.training", True, None),
        ("Result.loss", True, None),
        ("Base.part", False, None),
        ("Model.size", None, None),
        ("Model.hint", None, None),
        ("Loose.anything", None, None),
        ("Hooked.anything", None, None),
        ("Foreign.anything", None, None),
    ],
)
def test_what_an_instance_has(index, name, exists, kind):
    owner, _, attribute = name.partition(".")
    found = index.attribute(f"lib.parts.{owner}", attribute)
    assert (found.exists, found.classes) == (exists, (f"lib.parts.{kind}",) if kind else ())


def test_a_route_passes_through_attributes_and_results(index):
    def follow(route):
        return index.follow(f"lib.parts.Model(){route}", "1")[1]

    assert str(follow(".parts[]").callee.signature) == "x, *, scale="
    assert follow("()").shapes == ("2",)
    assert follow(".report().loss").attribute.exists is True
    assert follow(".report().logits").attribute.exists is False
    assert follow(".gone.part").attribute.exists is None


def body_of(folder, *sources):
    releases = {str(at): {"a.py": source} for at, source in enumerate(sources, 1)}
    return build_index(folder, releases)


@pytest.mark.parametrize(
    ("code", "returns"),
    [
        ("return x, 1", ("2",)),
        ("out = (x,)\n    if x:\n        out += (1,)\n    return out", ("1+",)),
        ("x = g(x)\n    x = x.view(2)\n    return x", ("one",)),
        ("return g(x)", (None,)),
        ("def inner():\n        return 1, 2, 3\n    return x, inner", ("2",)),
    ],
)
def test_the_shape_of_a_result(tmp_path, code, returns):
    assert body_of(tmp_path, f"\ndef f(x):\n    {code}\n").body("lib.a.f").returns == returns


PLAIN = "\ndef f(a):\n    b = g(a, 'x') + 1\n    return b\n"


@pytest.mark.parametrize(
    "same",
    [
        '\ndef f(a: int):\n    """Docs."""\n    # why\n'
        '    b = (g(\n        a,\n        "x",\n    ) + 1)\n\n    return b\n',
        "def f(a): b = g(a, 'x') + 1; return b",
        "\ndef f(a):\n    b = g(a,\n'x') + 1\n    return b\n",
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("    ", "\t"),
    ],
)
def test_a_fingerprint_ignores_comments_docstrings_and_formatting(tmp_path, same):
    [span] = body_of(tmp_path, PLAIN, same).body_history("lib.a.f")
    assert (span.first, span.last, bool(span.fingerprint)) == ("1", "2", True)


def test_a_changed_body_starts_a_span_of_its_own_but_none_in_the_names_history(tmp_path):
    index = body_of(tmp_path, PLAIN, PLAIN.replace("+ 1", "+ 2"), PLAIN.replace("+ 1", "+ 2") + "x = 1")
    assert [(span.first, span.last) for span in index.body_history("lib.a.f")] == [("1", "1"), ("2", "3")]
    assert len(index.history("lib.a.f")) == 1


def test_a_decorator_keeps_a_renamed_keyword_alive(tmp_path):
    kept = (
        '@deprecate_kwarg("old", new_name="new", version="9")\n@deprecate_kwarg("idle", "9")\ndef f(new): ...'
    )
    spans = body_of(tmp_path, "def f(old): ...", kept, "def f(new): ...").history("lib.a.f")
    assert [span.keywords for span in spans] == [(), ("old",), ()]


def test_a_module_that_is_read_without_its_bodies_has_unknown_instances(tmp_path):
    index = build_index(tmp_path, {"1": {"modeling_tf_zorb.py": "class Model: ..."}})
    assert index.attribute("lib.modeling_tf_zorb.Model", "anything").exists is None
