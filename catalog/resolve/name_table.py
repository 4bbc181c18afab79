"""The table of known checkpoints, indexed by id, by name and by series."""

import json
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from catalog import locations
from catalog.domain.scan import Json
from catalog.resolve.name_words import VARIANTS, NameWords, joined, split_name


class Checkpoint(NamedTuple):
    """A known model on the Hub. `origin` is where the fact comes from."""

    hub_id: str
    architecture: str
    family: str
    origin: str
    parts: NameWords


class SeriesMember(NamedTuple):
    """A checkpoint in a series, which is any run of words that its name begins with."""

    checkpoint: Checkpoint
    # How many of its words spell the series.
    length: int

    @property
    def series(self) -> str:
        """The series as this checkpoint spells it."""
        name = self.checkpoint.hub_id.partition("/")[2]
        return name[: self.checkpoint.parts.words[self.length - 1].end]

    @property
    def later_words(self) -> set[str]:
        return {word.text for word in self.checkpoint.parts.words[self.length :]}

    @property
    def marks(self) -> set[str]:
        """What sets it apart from the plain members: its distinctive words, and a version of its own."""
        later = self.checkpoint.parts.words[self.length :]
        marks = {word.text for word in later if word.is_distinctive}
        # A letter or a number that comes first: `GLM-4.1V`, `Kimi-K2`, `Mistral-Large-4`.
        first = [word for word in later if not word.after_size and word.text not in VARIANTS][:2]
        if first and (
            first[0].is_version or (len(first[0].text) == 1 and not first[-1].text.startswith("0"))
        ):
            marks.add(first[0].text)
        return marks

    @property
    def is_cut_short(self) -> bool:
        """Whether the series ends in the middle of its name, as `table` does in `table-transformer`."""
        following = self.checkpoint.parts.words[self.length : self.length + 1]
        return any(word.is_distinctive and not word.after_size for word in following)


class FamilyName(NamedTuple):
    """A family, with the architecture that its bare name leads to."""

    name: str
    architecture: str


class NameTable:
    """The known checkpoints and families, indexed for looking a model's name up."""

    def __init__(self, document: Json) -> None:
        self.families = {
            joined(split_name(name).words): FamilyName(name, architecture)
            for name, architecture in document["families"].items()
        }
        self.by_id: dict[str, Checkpoint] = {}
        by_name, by_series = defaultdict(list), defaultdict(list)
        # Where checkpoints tie, the first is taken, so the most trusted origin comes first.
        for group in sorted(
            document["checkpoints"], key=lambda each: document["origins"].index(each["origin"])
        ):
            for hub_id in group["ids"]:
                parts = split_name(hub_id.partition("/")[2])
                checkpoint = Checkpoint(
                    hub_id, group["architecture"], group["family"], group["origin"], parts
                )
                self.by_id[hub_id.lower()] = checkpoint
                if group.get("copies"):
                    continue  # `unsloth/phi-4` was converted to Llama, which says nothing of other phi-4s
                by_name[parts.key].append(checkpoint)
                series = ""
                for length, word in enumerate(parts.words, 1):
                    if word.after_size:
                        break
                    series += word.text
                    by_series[series].append(SeriesMember(checkpoint, length))
        self.by_name: dict[str, list[Checkpoint]] = dict(by_name)
        self.by_series: dict[str, list[SeriesMember]] = dict(by_series)


@cache
def shipped_name_table() -> NameTable:
    return NameTable(json.loads(locations.SHIPPED_MODEL_NAMES.read_bytes()))
