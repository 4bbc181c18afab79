"""A pasted crash, and the findings that would raise it."""

from collections.abc import Iterable
from dataclasses import dataclass

from catalog.audit.crashes.matching import explains
from catalog.audit.findings import Finding, FindingKind
from catalog.formats.pastes.facts import UNPACKING, ParsedError, Symptom

# An import or a call of many names spans lines, and Python reports only one of them.
STATEMENT_LINES = 3


@dataclass(frozen=True, slots=True)
class CrashFrame:
    """A frame of a traceback. Each part is empty where the catalog does not know it."""

    package: str = ""
    path: str = ""
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Crash:
    """What a pasted traceback tells: its errors, its frames and its model. False if there was none."""

    errors: tuple[ParsedError, ...] = ()
    error: str = ""
    """The name of the built-in exception, or `UNPACKING`."""
    places: tuple[CrashFrame, ...] = ()
    """The frames in patching packages and in unknown code, the innermost last."""
    families: frozenset[str] = frozenset()
    """Those whose code in transformers the traceback passes through."""

    def __bool__(self) -> bool:
        return bool(self.error) or any(error.symptom is not Symptom.NAMED for error in self.errors)

    @property
    def packages(self) -> list[str]:
        """The known packages that the traceback passes through, the innermost first."""
        return list(dict.fromkeys(place.package for place in reversed(self.places) if place.package))

    def culprits(self, findings: Iterable[Finding]) -> list[Finding]:
        """Return the findings that would raise it, the likeliest first."""
        fitting = [each for each in findings if self._fits(each)]
        return sorted(fitting, key=lambda each: (-self._closeness(each), each.severity.rank))

    def _fits(self, finding: Finding) -> bool:
        """Whether a finding could have raised this crash."""
        if finding.kind is FindingKind.REFUSED:
            return not self.errors and self._closeness(finding) > 1
        if finding.kind is FindingKind.BAD_UNPACKING:
            return self.error == UNPACKING and self._closeness(finding) > 0
        # A replacement that is called wrongly never starts, so only it leaves no frame.
        is_on_the_way = finding.kind is FindingKind.SIGNATURE or finding.package in self.packages
        return (is_on_the_way or not self.places) and any(explains(finding, error) for error in self.errors)

    def _closeness(self, finding: Finding) -> int:
        """Return one point each for a frame in the finding's file, in its statement, and at its line."""
        in_file = [
            each for each in self.places if (each.package, each.path) == (finding.package, finding.path)
        ]
        offsets = [abs((finding.line or 0) - each.line) for each in in_file if each.line]
        return bool(in_file) + any(each <= STATEMENT_LINES for each in offsets) + (0 in offsets)
