"""Two packages write to one target, or one swaps a class whose method the other patches."""

from collections.abc import Iterator, Sequence

from catalog.audit.circumstances import applies, families_changed, is_process_wide, when
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.overlaps import Write, find_overlaps
from catalog.audit.package import Package, grouped, name_of
from catalog.audit.releases import Releases
from catalog.domain.names import library_of, without_key
from catalog.domain.scan import ScannedPatch
from catalog.upstream.families import TRANSFORMERS


def check(packages: Sequence[Package], at: Releases) -> Iterator[Finding]:
    """One finding for each package and target, which names the other packages' lines."""
    by_name = {package.name: package for package in packages}
    candidates = find_overlaps(
        Write(package.name, patch.target, patch, is_process_wide(patch))
        for package in packages
        for patch in package.patches
        if patch.target
    )
    running = (write for overlap in candidates for write in overlap.writes if _lands(write.item, at))
    writes = [
        min(same, key=lambda each: (each.item.temporary, not each.process_wide))
        for same in grouped(running, lambda each: (each.project, each.target)).values()
    ]
    for overlap in find_overlaps(writes):
        for write in overlap.writes:
            others = [each[0] for each in grouped(overlap.meeting(write), lambda each: each.project).values()]
            patch = write.item
            mild = all(_spares(patch, other.item) for other in others)
            yield Finding(
                FindingKind.OVERLAP,
                Severity.NOTE if mild else Severity.WARNING,
                write.project,
                by_name[write.project].version,
                f"This replaces {write.target} {when(patch, at)}. "
                + " ".join(_other_side(write, other, by_name[other.project], at) for other in others),
                cause=overlap.target,
                library=library_of(write.target) if library_of(write.target) in at.versions else TRANSFORMERS,
                target=write.target,
                site=patch,
                families=families_changed(patch),
            )


def _lands(patch: ScannedPatch, at: Releases) -> bool:
    return applies(patch, at) and at.exists(without_key(name_of(patch))) is not False


def _spares(patch: ScannedPatch, other: ScannedPatch) -> bool:
    """Both can take effect: one is undone at once, or each wraps what it finds."""
    wrapping = patch.reads_original and other.reads_original and patch.target == other.target
    return wrapping or patch.temporary or other.temporary


def _other_side(
    write: Write[ScannedPatch], other: Write[ScannedPatch], package: Package, at: Releases
) -> str:
    where = f"({other.item.path}:{other.item.line}) {when(other.item, at)}"
    if other.target == write.target:
        effect = "" if _spares(write.item, other.item) else "; with both on, the later one wins"
        return f"{package} replaces it too {where}{effect}."
    if len(other.target) < len(write.target):
        return f"{package} swaps all of {other.target} {where}; with both on, one of them may be lost."
    member = other.target.removeprefix(f"{write.target}.")
    return f"{package} patches its {member} {where}; with both on, one of them may be lost."
