import pytest

from catalog.api import audit
from catalog.domain import limits
from tests.audit.stocked import FLASH_CLASS, TRACEBACK, stock


@pytest.fixture(autouse=True)
def catalog(db, index):
    stock(index)


def post(client, body):
    return client.post("/api/v1/audit/", body, content_type="application/json")


def test_packages_and_findings(client):
    found = post(client, {"text": "zorb-kernels==1.0\ntransformers==4.50.0\nnumpy==2.1.0"}).json()
    assert [(each["name"], each["version"], each["checked"]) for each in found["packages"]] == [
        ("transformers", "4.50.0", True),
        ("zorb-kernels", "1.0", True),
        ("numpy", "2.1.0", False),
    ]
    expected = {"kind": "missing-import", "severity": "error", "package": "zorb-kernels", "version": "1.0"}
    expected |= {"path": "zorb/patch.py", "line": 3, "target": FLASH_CLASS, "fixed_in": "2.0"}
    assert found["findings"][0].items() >= expected.items()
    assert found["nearest_clean"] == ["4.47.1"]
    assert client.get(found["link"]).status_code == 200


def test_the_reply_has_the_fields_that_the_schema_gives(client):
    found = post(client, {"text": TRACEBACK}).json()
    [name] = found["names"]
    for shape, record in [
        (audit.AuditSerializer, found),
        (audit.AuditedPackageSerializer, found["packages"][0]),
        (audit.FindingSerializer, found["findings"][0]),
        (audit.ErrorNameSerializer, name),
        (audit.NameSpanSerializer, name["spans"][0]),
        (audit.SuspectPatchSerializer, name["patches"][0]),
    ]:
        assert set(record) == set(shape().fields)


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({}, 400, "text"),
        ({"text": ["a"]}, 400, "text"),
        ({"text": "quill==0.3", "colour": "red"}, 400, "colour"),
        ({"text": "quill==0.3", "architecture": "Nothing"}, 400, "architecture"),
        ("[]", 400, "non_field_errors"),
        ("{", 400, "detail"),
        ("[" * 100_000, 400, "detail"),
        ({"text": "x" * (limits.PASTE_BYTES + 1)}, 413, "text"),
    ],
    ids=range(8),
)
def test_a_bad_request_names_its_fault(client, body, status, field):
    response = post(client, body)
    assert (response.status_code, list(response.json())) == (status, [field])
