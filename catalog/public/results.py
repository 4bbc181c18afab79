"""What the offered functions return. A field has the name and the meaning that it has in the JSON."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ConditionResult:
    """Something that must hold for a write to happen."""

    kind: str
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class PatchResult:
    """One write in one source file. `target` is None if it is known only at run time."""

    path: str
    line: int
    written: str
    target: str | None
    library: str | None
    families: tuple[str, ...]
    role: str
    scope: str
    replacement: str | None
    function: str | None
    hardware: str | None
    trigger: str | None = None
    conditions: tuple[ConditionResult, ...]


@dataclass(frozen=True, kw_only=True)
class SkippedResult:
    """A file or folder that was not read."""

    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ScanResult:
    """What a project's source holds."""

    distribution: str | None
    version: str | None
    patches: tuple[PatchResult, ...]
    skipped: tuple[SkippedResult, ...]


@dataclass(frozen=True, kw_only=True)
class FindingResult:
    """One thing that is wrong with a stack, or worth knowing."""

    kind: str
    severity: str
    package: str
    version: str | None
    path: str | None
    line: int | None
    target: str | None
    name: str | None
    message: str
    families: tuple[str, ...]
    by_default: bool
    feature: str | None
    fixed_in: str | None


@dataclass(frozen=True, kw_only=True)
class PackageResult:
    """A package that the text names, and the release that was checked in its place."""

    name: str
    version: str | None
    checked: bool
    checked_as: str | None


@dataclass(frozen=True, kw_only=True)
class AdviceResult:
    """A way out: the pins to change."""

    pins: tuple[str, ...]
    text: str
    command: str


@dataclass(frozen=True, kw_only=True)
class DiagnosisResult:
    """Whose code a pasted crash comes from, as far as that is known."""

    package: str | None
    version: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class AuditResult:
    """The answer about a stack."""

    verdict: str
    diagnosis: DiagnosisResult | None
    advice: tuple[AdviceResult, ...]
    packages: tuple[PackageResult, ...]
    findings: tuple[FindingResult, ...]
    remarks: tuple[str, ...]
    unchecked: tuple[str, ...]

    @property
    def errors(self) -> tuple[FindingResult, ...]:
        """The findings that raise by default, for which the command exits with 1."""
        return tuple(each for each in self.findings if each.severity == "error" and each.by_default)


@dataclass(frozen=True, kw_only=True)
class SymbolResult:
    """An upstream name in one release. `exists` is None where that is not known."""

    name: str
    release: str | None
    exists: bool | None
    kind: str | None
    canonical: str | None
    signature: str | None
