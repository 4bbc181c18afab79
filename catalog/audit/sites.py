"""The lines that the audit checks: patches, imports of upstream names, and uses of upstream objects."""

from dataclasses import dataclass

from catalog.domain.conditions import Condition
from catalog.domain.insides import Routine, Use
from catalog.domain.scan import ScannedImport, ScannedPatch


@dataclass(frozen=True, slots=True, eq=False)
class UseSite:
    """A use of an upstream object, as it is reached through one patch or through the patching code."""

    use: Use
    routine: Routine
    patch: ScannedPatch | None
    """The patch whose replacement it stands in."""
    route: str
    """With the patched class in place of `self`."""
    conditions: tuple[Condition, ...]
    """Those of the patch or the routine, then the use's own."""

    @property
    def path(self) -> str:
        return self.use.path

    @property
    def line(self) -> int:
        return self.use.line

    @property
    def function(self) -> str | None:
        return self.routine.name

    @property
    def own_conditions(self) -> tuple[Condition, ...]:
        """The conditions inside the routine, without those of the patch or the callers."""
        return self.conditions[len(self.conditions) - len(self.use.conditions) :]


Site = ScannedPatch | ScannedImport | UseSite


def name_of(site: Site) -> str:
    """Return the upstream name under the path that the code uses.

    For a use, the one that its route starts at.
    """
    if isinstance(site, UseSite):
        return site.route.partition("(")[0]
    return site.name if isinstance(site, ScannedImport) else site.import_path or site.target or ""


def target_of(site: Site) -> str | None:
    """Return the target that a finding at this site is reported on."""
    if isinstance(site, UseSite):
        return site.patch.target if site.patch else None
    return site.name if isinstance(site, ScannedImport) else site.target
