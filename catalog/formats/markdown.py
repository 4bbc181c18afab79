"""Markdown for a comment on a pull request: other people's words stay text, and the whole has a bound."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from catalog.domain import limits
from catalog.domain.links import LinkKind, link_kind

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<=\d)[.)](?= )")
# GitHub makes mentions, references, emoji and links of these, even after a backslash.
_LINKED = re.compile(r"[@#:](?=[\w/])|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"
_LONGEST_TEXT = 1000
_LEFT_OUT = "\nAnd {:,} more, which `--format json` lists.\n"
_LEFT_OUT_ROOM = len(_LEFT_OUT) + 10


@dataclass(frozen=True)
class Block:
    """A list or a table, of which the last items may be left out."""

    opening: str
    items: Sequence[str]
    closing: str = ""

    def render(self, count: int) -> str:
        """Return it with its first `count` items, and a line on how many are left out."""
        left_out = _LEFT_OUT.format(len(self.items) - count) if count < len(self.items) else ""
        lines = "".join(f"{item}\n" for item in self.items[:count])
        return f"\n{self.opening}{lines}{left_out}{self.closing}"


def text(words: str) -> str:
    """Return words as one line in which nothing is markup."""
    return _unlinked(_MARKUP.sub(r"\\\g<0>", _line(words)))


def code(words: str) -> str:
    """Return words as a code span."""
    line = _line(words)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def place(path: str, line: int | None, url: str | None) -> str:
    """Return a line of source. It is itself the link only where the link opens that very line."""
    label = code(f"{path}:{line}" if line else path)
    if not url or not url.startswith(("https://", "http://")) or link_kind(url) is LinkKind.REPOSITORY:
        return label
    address = quote(url, safe="%/:#?=&+@")
    return f"[{label}]({address})" if link_kind(url) is LinkKind.LINE else f"{label} ([file]({address}))"


def folded(summary: str, items: Sequence[str]) -> Block:
    """Return a list that opens with a click on `summary`, which is plain text."""
    opening = f"<details><summary>{_unlinked(html.escape(_line(summary), quote=False))}</summary>\n\n"
    return Block(opening, items, "\n</details>\n")


def document(head: str, blocks: Sequence[Block]) -> str:
    """Return the head and the blocks within the limit. Where they do not fit, each keeps its first items."""
    blocks = [block for block in blocks if block.items]
    room = limits.MARKDOWN_LENGTH - len(head) - _LEFT_OUT_ROOM
    kept: list[Block] = []
    for block in blocks:
        needed = len(block.render(1)) + _LEFT_OUT_ROOM
        if needed > room:
            break
        kept.append(block)
        room -= needed
    counts = [1] * len(kept)
    for position in range(1, max((len(block.items) for block in kept), default=0)):
        for at, block in enumerate(kept):
            if counts[at] == position < len(block.items) and len(block.items[position]) < room:
                counts[at] += 1
                room -= len(block.items[position]) + 1
    dropped = sum(len(block.items) for block in blocks[len(kept) :])
    body = "".join(block.render(count) for block, count in zip(kept, counts, strict=True))
    return head + body + (_LEFT_OUT.format(dropped) if dropped else "")


def _line(words: str) -> str:
    """Return words as one printable line of bounded length."""
    line = "".join(char if char.isprintable() else "\ufffd" for char in " ".join(words.split()))
    return line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}…"


def _unlinked(words: str) -> str:
    """Return words with a zero-width space wherever GitHub would make a link or a mention."""
    return _LINKED.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", words)
