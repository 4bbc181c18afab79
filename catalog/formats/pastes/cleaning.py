"""Undo what terminals, log collectors, editors, web pages and chat programs do to text."""

import html
import re
import unicodedata

_COLOUR = re.compile(
    r"(?:\x1b|\\x1b|\\u001b|\\033|\^\[|[␛\ufffd])\[[0-9;?]{0,20}[A-Za-z]|\[[0-9;]{1,20}m(?!\w*\])"
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_ENTITY = re.compile(r"&(?:#\d{2,5}|#x[0-9A-Fa-f]{2,4}|amp|apos|gt|lt|nbsp|quot);")
_PLAIN = {"'": "‘’‚‛′", '"': "“”„‟«»「」", "-": "‐‑‒–—−", ">=": "≥", "<=": "≤", "!=": "≠", ", ": "、。"}
_PUNCTUATION = str.maketrans({fancy: plain for plain, forms in _PLAIN.items() for fancy in forms})
_PREFIXES = re.compile(
    r"""(?:\s{0,200}(?:
        >+(?=\s|$)                                          # a quoted reply
      | \[(?:rank|default|pip|conda)\d{0,6}\]:?             # torchrun, torch's collect_env
      | \([^()\n]{0,120}pid=[^()\n]{0,120}\)                # Ray, vLLM
      | \d{4}-\d\d-\d\d[T ][\d:.,]{8,20}Z?                  # CI logs
      | \d{1,4}:(?=\ )                                      # srun --label
      | [a-z][\w.-]{0,60}[-_]\d{1,3}\ {1,60}\|(?=\ |$)      # docker compose
      | \#\d{1,4}\ \d{1,6}\.\d{1,3}(?=\ )                   # docker build
    )){1,6}""",
    re.VERBOSE,
)


def clean_lines(text: str) -> list[str]:
    """Return the lines of a text as plain text, without indentation and the prefixes of logs."""
    return [_without_prefixes(line).strip() for line in plain_text(text).splitlines()]


def plain_text(text: str) -> str:
    """Return the text without colour codes, entities and fancy characters, but with its indentation."""
    text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    text = _INVISIBLE.sub("", _COLOUR.sub("", text))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION))
    return text


def _without_prefixes(line: str) -> str:
    found = _PREFIXES.match(line)
    return line[found.end() :] if found else line
