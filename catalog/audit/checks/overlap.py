"""Two packages write to one target, or one swaps a class whose method the other patches."""

from collections.abc import Iterator, Sequence

from catalog.audit.execution.circumstances import applies, families_changed, is_process_wide, when
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.overlaps import ProjectWrite, find_overlaps
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.domain.grouping import grouped
from catalog.domain.names import library_of, without_key
from catalog.domain.scan import ScannedPatch
from catalog.upstream.families import TRANSFORMERS


def check(packages: Sequence[Package], at: Releases) -> Iterator[Finding]:
    """Yield one finding for each package and contested target, which names the other packages' lines."""
    by_name = {package.name: package for package in packages}
    for overlap in find_overlaps(_effective_writes(packages, at)):
        for write in overlap.writes:
            by_project = grouped(overlap.meeting(write), lambda each: each.project)
            others = [same[0] for same in by_project.values()]
            patch, library = write.item, library_of(write.target)
            sides = " ".join(_other_side(write, other, by_name[other.project], at) for other in others)
            yield finding_at(
                patch,
                by_name[write.project],
                FindingKind.OVERLAP,
                Severity.NOTE
                if all(_can_coexist(patch, other.item) for other in others)
                else Severity.WARNING,
                f"This replaces {write.target} {when(patch, at)}. {sides}",
                cause=overlap.target,
                library=library if library in at.versions else TRANSFORMERS,
                families=families_changed(patch),
            )


def _effective_writes(packages: Sequence[Package], at: Releases) -> list[ProjectWrite[ScannedPatch]]:
    """Return, of each package's writes to a contested target, the most lasting one that takes effect."""
    # Weighing a write costs more than comparing names, so only those that meet another are weighed.
    contested = find_overlaps(
        ProjectWrite(package.name, patch.target, patch, is_process_wide(patch))
        for package in packages
        for patch in package.patches
        if patch.target
    )
    effective = (write for overlap in contested for write in overlap.writes if _takes_effect(write.item, at))
    return [
        min(same, key=lambda each: (each.item.temporary, not each.process_wide))
        for same in grouped(effective, lambda each: (each.project, each.target)).values()
    ]


def _takes_effect(patch: ScannedPatch, at: Releases) -> bool:
    return applies(patch, at) and at.exists(without_key(name_of(patch))) is not False


def _can_coexist(patch: ScannedPatch, other: ScannedPatch) -> bool:
    """Whether both can take effect: one is undone at once, or each wraps what it finds."""
    wrapping = patch.reads_original and other.reads_original and patch.target == other.target
    return wrapping or patch.temporary or other.temporary


def _other_side(
    write: ProjectWrite[ScannedPatch], other: ProjectWrite[ScannedPatch], package: Package, at: Releases
) -> str:
    """Return the sentence on what the other package does to the same target."""
    where = f"({other.item.path}:{other.item.line}) {when(other.item, at)}"
    if other.target == write.target:
        effect = "" if _can_coexist(write.item, other.item) else "; with both on, the later one wins"
        return f"{package} replaces it too {where}{effect}."
    if len(other.target) < len(write.target):
        return f"{package} swaps all of {other.target} {where}; with both on, one of them may be lost."
    member = other.target.removeprefix(f"{write.target}.")
    return f"{package} patches its {member} {where}; with both on, one of them may be lost."
