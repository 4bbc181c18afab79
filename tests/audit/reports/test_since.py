from dataclasses import replace

import pytest

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.releases import Releases
from catalog.audit.reports.impact import effect_of, impact_on
from catalog.audit.reports.since import new_findings
from catalog.domain.scan import ScannedPatch
from tests.audit.harness import package
from tests.upstream.wheels import build_index

FORWARD = "transformers.layers.Norm.forward"
VERSIONS = {
    "1": "x): return 1",
    "2": "x, a=0): return 2",
    "3": "x, a=0): return 3",
    "4": "x, a=0, b=0): return 3",
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    files = {
        key: {"layers.py": f"class Norm:\n    def forward(self, {rest}\n"} for key, rest in VERSIONS.items()
    }
    files["1"]["layers.py"] += "def rotate(): ...\n"
    return build_index(tmp_path_factory.mktemp("since"), files, "transformers")


def finding(kind, severity, **more):
    site = ScannedPatch("p.py", 1, FORWARD, FORWARD)
    return Finding(kind, severity, "zorb", "1.0", "Some words.", FORWARD, "transformers", site, **more)


def is_new(index, now, then, old="2", new="3"):
    at, before = (Releases(index, {"transformers": each}) for each in (new, old))
    return bool(new_findings([now], at, [then], before))


def test_a_finding_is_the_same_by_its_fields_and_new_if_it_is_graver(tiny):
    then = finding(FindingKind.MISSING_ATTRIBUTE, Severity.WARNING, name="eps")
    assert not is_new(tiny, replace(then, message="Other words."), then)
    assert not is_new(tiny, replace(then, severity=Severity.NOTE), then)
    assert is_new(tiny, replace(then, severity=Severity.ERROR), then)
    assert is_new(tiny, replace(then, name="weight"), then)


def test_a_changed_body_is_new_exactly_where_the_body_differs(tiny):
    behind = finding(FindingKind.CHANGED_BODY, Severity.NOTE)
    assert is_new(tiny, behind, behind, "2", "3")
    assert not is_new(tiny, behind, finding(FindingKind.GLOBAL, Severity.NOTE), "3", "4")
    assert effect_of(behind) == "leaves-behind"


def test_a_replacement_that_misfits_one_more_parameter_is_new(tiny):
    zorb = package(tiny, "from transformers.layers import Norm\ndef f(self, x): ...\nNorm.forward = f")

    def kinds(old, new):
        return [each.kind for each in impact_on(zorb, tiny, "transformers", old, new).findings]

    assert "signature" not in kinds("2", "3") and "signature" in kinds("3", "4")


def test_a_swallowed_import_silences(tiny):
    code = """
    try:
        from transformers.layers import Norm, rotate
        Norm.extra = rotate
    except ImportError:
        pass
    """
    found = impact_on(package(tiny, code), tiny, "transformers", "1", "2").findings
    assert list(map(effect_of, found)) == ["silences"]
