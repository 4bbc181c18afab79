"""Place a name that is no known checkpoint's among the checkpoints of its series."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from catalog.resolve.name_table import Checkpoint, FamilyName, NameTable, SeriesMember
from catalog.resolve.name_words import ORDINARY_WORDS, VARIANTS, NameWords, Word, joined

FAMILY_ORIGIN = "the name of a family"
# A series of this many checkpoints is known by its first word alone, as `kimi` is.
_WELL_KNOWN = 5


class Series(NamedTuple):
    """A run of words that is a family's name, or that checkpoints' names begin with."""

    key: str
    family: FamilyName | None
    members: list[SeriesMember]
    # The words that follow it in the name that is being read.
    rest: tuple[Word, ...]

    @property
    def well_known(self) -> bool:
        return len(self.members) >= _WELL_KNOWN

    @property
    def unanimous(self) -> bool:
        return len({member.checkpoint.family for member in self.members}) <= 1

    def is_published_by(self, owner: str) -> bool:
        prefix = f"{owner.lower()}/"
        return any(member.checkpoint.hub_id.lower().startswith(prefix) for member in self.members)


class Placing(NamedTuple):
    """Where a name falls in a series."""

    series: Series
    architecture: str
    family: str
    matched: str
    origin: str
    # Whether the nearest members agree, and the name differs from theirs in nothing but its variant.
    certain: bool
    # The words of the name that the nearest member lacks.
    unknown: tuple[Word, ...]


def place_in_series(table: NameTable, name: NameWords, start: int = 0) -> Placing | None:
    """Return the name's place in the longest series that begins at this word."""
    series = _find_series(table, name, start)
    if series is None:
        return None
    nearest = _nearest(series, name)
    if series.family and _means_the_family(series, name, nearest):
        family, architecture = series.family
        unknown = tuple(word for word in series.rest if word.text not in VARIANTS)
        certain = not unknown and _agree(series, name, nearest, family)
        return Placing(series, architecture, family, family, FAMILY_ORIGIN, certain, unknown)
    return _beside_nearest(series, name, nearest)


def commonest(checkpoints: Sequence[Checkpoint], family: str | None = None) -> Checkpoint:
    """Return a checkpoint of the given family, or else of the commonest, with its commonest class."""
    families = Counter(each.family for each in checkpoints)
    classes = Counter(each.architecture for each in checkpoints)

    def rank(each: Checkpoint) -> tuple[int, ...]:
        # In a tie, one that was converted for transformers, and then one that is not quantised.
        converted = each.parts.text.endswith("-hf")
        counts = families[each.family], classes[each.architecture]
        return each.family == family, *counts, converted and len(families) > 1, not each.parts.packaged

    return max(checkpoints, key=rank)


def _find_series(table: NameTable, name: NameWords, start: int) -> Series | None:
    """Return the longest series, unless a version that it does not have follows it: `qwen9`."""
    words = [word for word in name.words[start:] if word.after_size == name.words[start].after_size]
    for length in range(len(words), 0, -1):
        typed = joined(words[:length])
        # `llava 1.6` is `llava-v1.6`.
        spellings = typed, re.sub(r"(?=\d)", "v", typed, count=1)
        key = next((each for each in spellings if each in table.by_series or each in table.families), None)
        if key is None:
            continue
        if length < len(words) and words[length].is_version:
            return None
        if len(key) == 1 or typed[0].isdigit() or key in VARIANTS:
            return None
        return Series(
            key, table.families.get(key), table.by_series.get(key, []), name.words[start + length :]
        )
    return None


def _nearest(series: Series, name: NameWords) -> list[SeriesMember]:
    """Return the members that share most with the name, and of those the ones that add least."""
    typed, sparse = {word.text for word in series.rest}, name.sparse
    distinctive = {word.text for word in series.rest if word.is_distinctive}

    def likeness(member: SeriesMember) -> tuple[int, ...]:
        parts, later = member.checkpoint.parts, member.later_words
        return (
            len(distinctive & later),
            sparse and parts.sparse,
            len(name.sizes & parts.sizes),
            bool(name.sizes) and sparse == parts.sparse,
            -len(member.marks - typed - {"moe"}),
            # A converted checkpoint may have another architecture than the one that it was made from.
            bool(name.sizes) and ("hf" in later) == ("hf" in typed),
            len(typed & later),
        )

    scores = list(map(likeness, series.members))
    best = max(scores, default=None)
    return [member for member, score in zip(series.members, scores, strict=True) if score == best]


def _means_the_family(series: Series, name: NameWords, nearest: list[SeriesMember]) -> bool:
    """Return whether the name is the family's, rather than that of checkpoints which are called alike."""
    if series.key in ORDINARY_WORDS:
        return False
    if not nearest:
        return True
    if name.sizes or series.rest:
        return False
    # `glm4v` is transformers' package, and `GLM-4V` an older checkpoint of another family.
    spelt_exactly = series.family is not None and series.family.name == name.text
    return spelt_exactly or all(member.marks for member in nearest)


def _beside_nearest(series: Series, name: NameWords, nearest: list[SeriesMember]) -> Placing | None:
    """Return the place of the likeliest of the nearest members, unless it is plainly another model."""
    if not nearest:
        return None
    chosen = commonest([each.checkpoint for each in nearest], series.family.name if series.family else None)
    member = next(each for each in nearest if each.checkpoint is chosen)
    typed = {word.text for word in series.rest}
    shared_sizes = name.sizes & chosen.parts.sizes
    # Without a size, `llama sft` is a search for two things, even though some checkpoint is called so.
    explained = member.later_words if name.sizes else member.later_words - ORDINARY_WORDS
    explained = explained | VARIANTS | ({"moe"} if chosen.parts.sparse else set())
    unknown = tuple(word for word in series.rest if word.text not in explained)
    unsaid = member.marks - typed
    if member.length == 1 and member.is_cut_short and unsaid and not (series.family or series.well_known):
        return None
    if series.key in ORDINARY_WORDS and (unknown or not shared_sizes):
        return None
    if name.sizes and not shared_sizes and (name.sparse != chosen.parts.sparse or (name.sparse and unsaid)):
        return None  # a series' dense models and its mixtures of experts are seldom one family
    certain = (
        not (unknown or unsaid)
        and name.sizes <= chosen.parts.sizes
        and ("hf" not in typed or "hf" in member.later_words)
        and _agree(series, name, nearest, chosen.family)
    )
    matched = chosen.hub_id if shared_sizes or typed & member.later_words else member.series
    return Placing(series, chosen.architecture, chosen.family, matched, chosen.origin, certain, unknown)


def _agree(series: Series, name: NameWords, nearest: list[SeriesMember], family: str) -> bool:
    """Return whether all that the name may mean is of this family. A bare `qwen` may mean any Qwen."""
    is_bare = series.key.isalpha() and not name.sizes
    return all(member.checkpoint.family == family for member in (series.members if is_bare else nearest))
