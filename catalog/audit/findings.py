"""What an audit can find."""

from dataclasses import dataclass, replace
from enum import StrEnum

from catalog.audit.execution.reach import reach_of
from catalog.audit.package import Package
from catalog.audit.sites import Site, name_of, target_of
from catalog.domain.names import library_of


class FindingKind(StrEnum):
    """The kinds of finding, in the order in which a report lists those of one severity."""

    OUTSIDE_RANGE = "outside-range"
    MISSING_IMPORT = "missing-import"
    MISSING_TARGET = "missing-target"
    REFUSED = "refused"
    SIGNATURE = "signature"
    MISSING_ATTRIBUTE = "missing-attribute"
    BAD_CALL = "bad-call"
    BAD_UNPACKING = "bad-unpacking"
    NO_EFFECT = "no-effect"
    OVERLAP = "overlap"
    GLOBAL = "global"
    CHANGED_BODY = "changed-body"


# These say nothing that another release would mend.
WITHOUT_WAY_OUT = (FindingKind.OVERLAP, FindingKind.CHANGED_BODY)


class Severity(StrEnum):
    """How grave a finding is, the gravest first."""

    ERROR = "error"  # raises when that code runs
    WARNING = "warning"  # does nothing, is swallowed, or may raise
    NOTE = "note"

    @property
    def rank(self) -> int:
        """Its place in the order of severities. Lower is graver."""
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem of one package with the releases at hand."""

    kind: FindingKind
    severity: Severity
    package: str
    version: str | None
    message: str
    cause: str
    """What findings are grouped by: the name that went or changed, or the library that is out of range."""
    library: str
    """The library whose release decides it."""
    site: Site | None = None
    families: frozenset[str] = frozenset()
    """The families that it is limited to. Empty: it can meet any model."""
    beneath_range: bool = False
    """Always False. It stays for the programs that were written against 1.0.0."""
    absent_in: tuple[tuple[str, str], ...] = ()
    """The first and last of each run of the library's releases that do not have this finding."""
    fixed_in: str | None = None
    """The first later indexed release of the package that does not have it."""
    name: str | None = None
    """The attribute, keyword or import at fault."""
    by_default: bool = True
    """False if only an option that is off by default, other hardware or unused code reaches it."""
    feature: str | None = None
    """The id of the feature that its patch belongs to."""
    names: tuple[str, ...] = ()
    """All the parameters at fault, where there are several. `name` is the first."""
    limit: str = ""
    """What it takes to reach a line that is not reached by default, as in `on Ascend`."""
    feature_title: str = ""
    severity_alone: Severity | None = None
    """For a note on a line that an earlier error hides: what it is once that error is mended."""

    @property
    def alone(self) -> "Finding":
        """The same finding with the severity of its own line, whatever fails before that."""
        return (
            replace(self, severity=self.severity_alone, severity_alone=None) if self.severity_alone else self
        )

    @property
    def target(self) -> str | None:
        return target_of(self.site) if self.site else None

    @property
    def path(self) -> str | None:
        return self.site.path if self.site else None

    @property
    def line(self) -> int | None:
        return self.site.line if self.site else None

    @property
    def identity(self) -> tuple[object, ...]:
        """The key that tells it from the package's other findings."""
        return self.kind, self.target, self.path, self.line, self.name

    @property
    def upstream_names(self) -> tuple[str, ...]:
        """The dotted names that its message may mention."""
        owner = self.cause.rpartition(".")[0] if self.kind is FindingKind.MISSING_ATTRIBUTE else ""
        written = name_of(self.site) if self.site else ""
        return tuple(
            name for name in dict.fromkeys((self.cause, owner, self.target, written)) if name and "." in name
        )

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def stops(self) -> bool:
        """Whether it is an error that arises by default."""
        return self.is_error and self.by_default


def finding_at(
    site: Site,
    package: Package,
    kind: FindingKind,
    severity: Severity,
    message: str,
    *,
    cause: str,
    families: frozenset[str],
    library: str | None = None,
    name: str | None = None,
    names: tuple[str, ...] = (),
    limit: str = "",
    raised_at: Site | None = None,
) -> Finding:
    """Return a finding, with whether its line is reached by default.

    Without `library`, the cause's library decides it. `limit` adds to what its patches take.
    `raised_at` is an earlier line that fails in the site's place.
    """
    reach = reach_of(raised_at or site, package)
    limit = ", and ".join(filter(None, (reach.limit, limit)))
    return Finding(
        kind,
        severity,
        package.name,
        package.version,
        f"{message} It does not arise by default, but only {limit}." if limit else message,
        cause,
        library or library_of(cause),
        site,
        families,
        name=name,
        by_default=not limit,
        feature=reach.feature.id if reach.feature else None,
        feature_title=reach.feature.title if reach.feature else "",
        names=names,
        limit=limit,
    )
