"""A test of a version holds in just the releases where Python would say so."""

from types import SimpleNamespace

import pytest
from packaging.version import parse

from catalog.domain.conditions import Condition, all_hold
from tests.audit.harness import LLAMA, found, package
from tests.scanner.snippets import texts

RELEASES = ["4.5.1", "4.9.2", "4.10.0", "4.52.0", "4.52.4", "4.57.6", "5.0.0", "5.3.0", "5.9.0", "5.27.1"]
IMPORTS = "from importlib.metadata import version; from packaging.version import parse\n"


@pytest.mark.parametrize(
    "test",
    [
        "transformers.__version__ < '5.3.0'",
        "not transformers.__version__ <= '5.3.0'",
        "'4.9' <= transformers.__version__ < '5.3'",
        "transformers.__version__ > '4.10' and transformers.__version__ > '4.9'",
        "transformers.__version__ > '4.9' and parse(transformers.__version__) > parse('4.10')",
        "transformers.__version__ == '4.52'",
        "transformers.__version__ != '4.52.0'",
        "transformers.__version__ >= '5'",
        "transformers.__version__ < '5.x'",
        "version('transformers') >= '4.52.1'",
        "parse(transformers.__version__).base_version < '5.3.0'",
        "str(parse(transformers.__version__)) < '5.3.0'",
        "transformers.__version__.split('+')[0] < '5.3.0'",
        "transformers.__version__.split('.')[0] >= '5'",
        "transformers.__version__.split('.')[:2] >= ['5', '3']",
        "transformers.__version__.split('.')[:2] > ['4', '52']",
        "transformers.__version__.split('.')[:2] <= ['5', '3']",
        "transformers.__version__.startswith('4.5')",
        "transformers.__version__.startswith('4.9')",
        "transformers.__version__.startswith('4.5.')",
        "parse(transformers.__version__) < parse('5.3.0')",
        "[int(n) for n in transformers.__version__.split('.')] < [int(n) for n in ('5', '3', '0')]",
        "tuple(map(int, transformers.__version__.split('.')[:2])) < (5, 3)",
    ],
)
def test_a_condition_agrees_with_python(scan, test):
    (patch,) = scan(f"{IMPORTS}if {test}:\n    LlamaMLP.forward = fast").patches
    stored = [Condition.from_json(each.to_json()) for each in patch.conditions]
    for release in RELEASES:
        installed = {"transformers": release}.get
        names = {"transformers": SimpleNamespace(__version__=release), "version": installed, "parse": parse}
        assert all_hold(stored, SimpleNamespace(version=installed)) is eval(test, names), release


@pytest.mark.parametrize(
    ("test", "text"),
    [
        ("transformers.__version__ < '5.3.0'", 'transformers < "5.3.0" as text'),
        ("torch.__version__ < '2.10'", "torch < 2.10"),
        ("version('torch') < '2.10'", 'torch < "2.10" as text'),
        ("LooseVersion(transformers.__version__) < '5.3.0'", "transformers < 5.3.0"),
        ("_package_version('transformers') < parse('5.3.0')", "transformers < 5.3.0"),
    ],
)
def test_only_two_plain_strings_compare_as_text(scan, test, text):
    (patch,) = scan(f"{IMPORTS}if {test}:\n    LlamaMLP.forward = fast").patches
    assert texts(patch) == [text]


@pytest.mark.parametrize(("release", "runs"), [("5.2.0", True), ("5.3.0", False), ("5.27.1", True)])
def test_the_audit_weighs_it_as_python_would(index, release, runs):
    code = f"""
    import transformers
    if transformers.__version__ < "5.3.0":
        from {LLAMA} import LlamaFlashAttention2
        LlamaFlashAttention2.forward = forward
    """
    assert (("missing-import", "error", 3) in found(index, release, package(index, code))) is runs
