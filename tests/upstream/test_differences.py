import pytest

from catalog.domain.signature import Signature
from catalog.upstream.differences import describe_differences


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("a, b=", "a, b=", ""),
        ("a, old=", "a, new=, **rest", "removed: old; added: new, **rest"),
        ("a", "b, a", "added as required: b"),
        ("a, b=", "a, b", "made required: b"),
        ("a, b", "a, b=", "made optional: b"),
        ("a, b", "a, *, b", "made keyword-only: b"),
        ("a, b", "a, /, b", "made positional-only: a"),
        ("*, a", "a", "allowed by position or keyword: a"),
        ("a, b, c", "a, c, b", "reordered: c, b"),
        ("a, b, c", "a, c", "removed: b"),
    ],
)
def test_differences_are_spelt_out(old, new, words):
    assert describe_differences(Signature.parse(old), Signature.parse(new)) == words
