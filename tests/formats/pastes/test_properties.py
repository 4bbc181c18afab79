import json

from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from catalog.formats.pastes.reader import read_paste
from tests.formats.pastes.test_reader import KNOWN, LISTINGS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

names = st.from_regex(r"x[a-z]{1,6}(-[a-z][a-z0-9]{0,4}){0,2}", fullmatch=True) | st.just("transformers")
versions = st.builds(
    "{}.{}.{}{}".format, *[st.integers(0, 2030)] * 3, st.sampled_from(["", ".dev0", "rc1", ".post2"])
)
stacks = st.dictionaries(names, versions, min_size=1, max_size=8)
ROWS = [
    "{}=={}",
    "{}    {}",
    "{}  {}  pypi_0  pypi",
    "  - {}={}=py311_0",
    "│   ├── {} v{}",
    "Name: {}\nVersion: {}\n---",
    '[[package]]\nname = "{}"\nversion = "{}"\n',
]
PREFIXES = ["", "> ", "[rank3]: ", "\x1b[36m(Worker pid=1)\x1b[0m ", "2026-01-02T03:04:05.678Z ", "\u00a0\t"]
PREFIXES += [" 12: ", "trainer-1   | "]


def stack_of(text):
    return {mention.name: mention.version for mention in read_paste(text, KNOWN).packages}


@seeded
@given(
    stacks, st.sampled_from(ROWS), st.sampled_from(PREFIXES), st.sampled_from(["\n", "\r\n", "\r", " \n\n"])
)
def test_a_listing_reads_back_however_it_travelled(stack, row, prefix, ending):
    lines = "\n".join(row.format(name.replace("-", "_").title(), stack[name]) for name in stack).splitlines()
    assert stack_of("\ufeff" + ending.join(prefix + line for line in lines)) == stack


@seeded
@given(stacks, st.none() | st.integers(0, 4))
def test_a_json_listing_reads_back_inside_a_message(stack, indent):
    listing = json.dumps([{"name": name, "version": stack[name]} for name in stack], indent=indent)
    assert stack_of(f"Here it is:\n```\n{listing}\n```\nThanks") == stack


@seeded
@given(st.sampled_from(sorted(LISTINGS.values())), st.integers(0, 200), st.integers(0, 20), st.text())
def test_damaged_text_gives_only_valid_requirements(listing, at, cut, noise):
    for mention in read_paste(listing[:at] + noise + listing[at + cut :], KNOWN).packages:
        assert Requirement(str(mention)).name == mention.name


@seeded
@given(st.sampled_from(sorted(LISTINGS.values())), st.from_regex(r"hf_[A-Za-z]{20}", fullmatch=True))
def test_a_secret_beside_a_listing_is_not_kept(listing, secret):
    text = f'login(token="{secret}")\nx @ git+https://me:{secret}@git.example/x\n{listing}'
    assert secret.lower()[3:] not in repr(read_paste(text, KNOWN)).lower()
