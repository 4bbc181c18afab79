"""The one form in which names are stored for searching and queries are compared with them."""

import re
import unicodedata
from functools import lru_cache

from catalog.domain import limits

# `qwen2.5-vl`, `qwen2_5_vl` and `Qwen2_5_VL` become one. Dunders and the dots of a path stay.
_SEPARATOR = re.compile(r"_(?<!__)(?!_)|-|\.(?<=\d\.)(?=\d)")


def fold(text: str) -> str:
    """Return a text as it is compared: in one case, and without the separators that spellings differ in."""
    return _SEPARATOR.sub("", unicodedata.normalize("NFKC", text).casefold())


# Rows have most of their names in common.
_fold_stored = lru_cache(maxsize=16_384)(fold)


def search_text(*names: str | None) -> str:
    """Return the distinct names, folded, each between line breaks so that no term spans two."""
    return "\n" + "\n".join(map(_fold_stored, dict.fromkeys(filter(None, names)))) + "\n"


def spelling_key(name: str) -> str:
    """Return what the architecture names share that differ only by case or underscores."""
    return name.replace("_", "").casefold()[: limits.NAME_LENGTH]  # folding makes "ss" of "ß"
