"""Where the writes of different projects meet. The audit and the comparison page share this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from catalog.domain.grouping import grouped

T = TypeVar("T")


class ProjectWrite(NamedTuple, Generic[T]):
    """One project's write to a target. `item` is the caller's own record of it."""

    project: str
    target: str
    item: T
    process_wide: bool = True


@dataclass(frozen=True)
class Overlap(Generic[T]):
    """The writes of two or more projects that meet at one target."""

    target: str
    """The name that all write to, or the class that one swaps and whose members another patches."""
    writes: tuple[ProjectWrite[T], ...]

    @property
    def is_swap(self) -> bool:
        """Whether a class that is swapped meets patches of its members."""
        return any(write.target != self.target for write in self.writes)

    def meeting(self, write: ProjectWrite[T]) -> list[ProjectWrite[T]]:
        """Return the other projects' writes that this one meets here."""
        return _meeting(write, self.writes, swap=self.is_swap, target=self.target)


def find_overlaps(writes: Iterable[ProjectWrite[T]]) -> list[Overlap[T]]:
    """Return the overlaps in order of target. Keys that are known only at run time (`[*]`) meet nothing."""
    known = [write for write in writes if not write.target.endswith("[*]")]
    by_target = grouped(known, lambda write: write.target)
    by_owner = grouped(known, lambda write: write.target.rpartition(".")[0])
    found = []
    for target, same in sorted(by_target.items()):
        if len({write.project for write in same}) > 1:
            found.append(Overlap(target, tuple(same)))
        if members := by_owner.get(target):
            group = [*(write for write in same if write.process_wide), *members]
            if met := tuple(write for write in group if _meeting(write, group, swap=True, target=target)):
                found.append(Overlap(target, met))
    return found


def _meeting(
    write: ProjectWrite[T], group: Iterable[ProjectWrite[T]], *, swap: bool, target: str
) -> list[ProjectWrite[T]]:
    """Return the other projects' writes in `group` that one meets. In a swap, a class meets only members."""
    return [
        other
        for other in group
        if other.project != write.project and swap == ((other.target == target) != (write.target == target))
    ]
