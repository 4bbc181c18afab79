"""Lists, pastes and source files read the same however they were saved."""

import pytest

from catalog.formats.text import decode
from catalog.sources.decoding import decode_source

READERS = {"a list": lambda data: decode(data, "list.txt"), "source": decode_source}


@pytest.fixture(params=READERS)
def read(request):
    return READERS[request.param]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("remark", ["plain", "é", "2×", "“Müller” – €5", "1\xa0400"])
def test_a_short_file_reads_the_same_however_it_was_saved(read, remark, encoding, newline):
    text = f"torch==2.7.1  # {remark}\n"
    assert read(text.replace("\n", newline).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_at_the_end_of_a_large_file(read, encoding):
    text = "torch==2.7.1\n" * 100_000 + "# café\n"
    assert read(text.encode(encoding)).endswith("# café\n")


@pytest.mark.parametrize("text", ["", "\x1b[1;35mImportError\x1b[0m: \x1b[35mx\x1b[0m\n", "━━━ 🤗 中文\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_empty_files_colours_and_any_script_are_text(read, text, encoding):
    assert read(text.encode(encoding)) == text
