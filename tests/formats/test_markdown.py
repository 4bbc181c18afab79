import pytest

from catalog.domain import limits
from catalog.formats.markdown import code, document, folded, place, text


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("lm_head of transformers 5.0.", "lm_head of transformers 5.0."),
        ("A.__init__ | *x*", r"A.\_\_init\_\_ \| \*x\*"),
        ("<img> [a](b)\n\n# c", r"\<img\> \[a\](b) # c"),
        ("@ann #12 http://x", "@\u200bann #\u200b12 http:\u200b//x"),
    ],
)
def test_words_stay_text(words, written):
    assert text(words) == written


def test_code_cannot_close_its_own_span():
    assert code("a`b\nc") == "`` a`b c ``"


def test_a_summary_cannot_close_its_element():
    assert "&lt;/summary&gt;" in folded("</summary>", []).opening


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("https://x/blob/v/a(1).py#L3", "[`a.py:3`](https://x/blob/v/a%281%29.py#L3)"),
        ("https://x/blob/v/a.py", "`a.py:3` ([file](https://x/blob/v/a.py))"),
        ("https://x", "`a.py:3`"),
        ("javascript:x/blob/#L3", "`a.py:3`"),
    ],
)
def test_a_place_is_a_link_only_where_the_link_opens_it(url, written):
    assert place("a.py", 3, url) == written


@pytest.mark.parametrize(("blocks", "items"), [(3, 5000), (5000, 3)])
def test_a_long_document_stays_within_the_limit_and_says_what_it_left_out(blocks, items):
    found = document("head\n", [folded(f"block {at}", ["- " + "x" * 80] * items) for at in range(blocks)])
    left_out = sum(int(line.split()[1].replace(",", "")) for line in found.splitlines() if line[:4] == "And ")
    assert len(found) <= limits.MARKDOWN_LENGTH and "block 2" in found
    assert found.count("- x") + left_out == blocks * items
    assert found.count("<details>") == found.count("</details>")
