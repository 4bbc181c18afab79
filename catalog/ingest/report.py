"""The report of one write to the catalog."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ADDED, CHANGED, UNCHANGED = "added", "changed", "unchanged"
_OUTCOMES = (ADDED, CHANGED, UNCHANGED)
_NOUNS = ("patches", "features", "files", "repositories", "architectures", "families", "overrides", "edits")


class ListDifference(NamedTuple):
    """A value that a list gives for a known patch, which has another."""

    patch: str
    field: str
    present: Any
    value: Any


@dataclass
class WriteReport:
    """What a write added, changed and left alone."""

    outcomes: dict[str, dict[Hashable, str]] = field(default_factory=lambda: defaultdict(dict))
    remarks: list[str] = field(default_factory=list)
    # Ids of the patches that came into force, and of those that left it.
    appeared: set[str] = field(default_factory=set)
    went: set[str] = field(default_factory=set)
    held: bool = False  # a scan waits for a curator, and nothing was changed
    passed_over: list[ListDifference] = field(default_factory=list)

    def note(self, noun: str, key: Hashable, outcome: str) -> None:
        """Note an object's outcome. One that several files mention counts once, by the most that happened."""
        known = self.outcomes[noun]
        known[key] = min(known[key], outcome, key=_OUTCOMES.index) if key in known else outcome

    def note_force(self, patch_id: str, in_force: bool) -> None:
        """Note that a patch came into force or left it. Doing both in one write cancels out."""
        into, out_of = (self.appeared, self.went) if in_force else (self.went, self.appeared)
        if patch_id in out_of:
            out_of.remove(patch_id)
        else:
            into.add(patch_id)

    def keys(self, noun: str, outcome: str) -> list[Hashable]:
        """Return the objects of one kind that had this outcome."""
        return [key for key, found in self.outcomes[noun].items() if found == outcome]

    def lines(self) -> list[str]:
        """Return the report in words."""
        if self.held:
            return ["Nothing was changed."]
        found = [
            f"{noun.capitalize()}: " + ", ".join(f"{counts[each]:,} {each}" for each in _OUTCOMES)
            for noun in _NOUNS
            if (counts := Counter(self.outcomes[noun].values()))
        ]
        if self.went:
            found.append(f"No longer in force: {len(self.went):,} of those patches")
        if self.passed_over:
            found.append(
                f"Values for known patches that were not applied: {len(self.passed_over):,}. "
                "A list only adds, but “Load a file” in the admin offers to apply them as corrections."
            )
        return found or ["Nothing to load."]
