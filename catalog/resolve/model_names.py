"""Which architecture a model's name leads to, as people type it."""

import re
from dataclasses import dataclass

from catalog.resolve.hub_ids import HubId, find_hub_id
from catalog.resolve.name_series import Placing, commonest, place_in_series
from catalog.resolve.name_table import NameTable, shipped_name_table
from catalog.resolve.name_words import ORDINARY_WORDS, VARIANTS, NameWords, split_name

# The longest path or URL, and the longest name in it. The Hub allows 96 characters.
MAX_TEXT, MAX_NAME = 1000, 128
_DOTTED_PATH = re.compile(r"[a-z]\.(?!gguf|safetensors)[a-z_]", re.IGNORECASE)


@dataclass(frozen=True)
class ModelName:
    """The architecture that a model's name leads to, and how that is known."""

    architecture: str
    # The Hub id or the series that the text was read as.
    matched: str
    guessed: bool
    # Where the fact comes from: "ms-swift 4.6.0".
    origin: str


def read_model_name(text: str) -> ModelName | None:
    """Return what a Hub id, URL, path or everyday name stands for, or None if it is no known model's.

    The exact id is tried first, then the same name under any owner, then the name's series, then a guess.
    """
    found = find_hub_id(text) if len(text) <= MAX_TEXT else None
    if found is None or len(found.name) > MAX_NAME or found.name.startswith("_"):
        return None
    table = shipped_name_table()
    if known := table.by_id.get(f"{found.owner}/{found.name}".lower()):
        return ModelName(known.architecture, known.hub_id, False, known.origin)
    name = split_name(found.name)
    if name.key in VARIANTS or name.key in ORDINARY_WORDS:
        return None
    if " " in found.name and name.packaged and not name.sizes:
        return None  # `llama gptq` and `unsloth llama` ask about two things
    if namesakes := table.by_name.get(name.key):
        known = commonest(namesakes)
        disputed = any(each.family != known.family for each in namesakes)
        return ModelName(known.architecture, known.hub_id, disputed, known.origin)
    placing = place_in_series(table, name)
    if placing and not placing.unknown:
        return ModelName(placing.architecture, placing.matched, not placing.certain, placing.origin)
    guess = _guess(table, found, name, placing)
    return ModelName(guess.architecture, guess.matched, True, guess.origin) if guess else None


def _is_checkpoint_shaped(found: HubId, name: NameWords) -> bool:
    """Return whether unknown words are part of one name, and not a search's other terms."""
    if found.certain:
        return True
    if " " in found.name or _DOTTED_PATH.search(found.name):
        return False
    marked = bool(name.sizes) or name.packaged or any(word.text in VARIANTS for word in name.words)
    # Names in code have neither a hyphen nor an owner: `baichuan7b_attn_forward`.
    return marked and ("-" in found.name or bool(found.owner))


def _guess(table: NameTable, found: HubId, name: NameWords, leading: Placing | None) -> Placing | None:
    """Return the series that a name with unknown words was probably made from."""
    if leading and not leading.series.members:
        leading = None  # others name their models `bagel` or `dream` too
    if leading and leading.series.is_published_by(found.owner):
        if leading.series.unanimous and " " not in found.name:
            return leading  # the makers' next of a kind, such as another `opus-mt` language pair
        if not (leading.series.unanimous or leading.unknown[0].after_size):
            return None  # the makers' new line, such as `Qwen/Qwen-Image`, is no fine-tune
    if not _is_checkpoint_shaped(found, name):
        return None
    unknown = leading.unknown if leading else name.words[1:]
    placings = (place_in_series(table, name, name.words.index(word)) for word in unknown)
    later = next((each for each in placings if each and each.series.well_known), None)
    if leading and later and leading.family != later.family:
        # A fine-tune's name is often followed by its base's. With two families' names it may be either.
        return None if name.words[0].text in table.families else later
    return leading or later
