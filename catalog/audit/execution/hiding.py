"""Turn the findings on lines that an earlier error keeps from running into notes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from catalog.audit.execution.callers import is_given_every_argument, model_around
from catalog.audit.execution.import_order import ImportOrder
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.signatures.fitting import mismatch_of
from catalog.audit.sites import Site, UseSite, name_of
from catalog.audit.use_sites import METHOD
from catalog.domain.conditions import Condition, Kind
from catalog.domain.grouping import grouped
from catalog.domain.insides import RESULT, Action
from catalog.domain.scan import ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Scope
from catalog.upstream.symbols import Form

# Two such conditions are equal though they stand for different tests.
_VAGUE = (Kind.UNKNOWN, Kind.CHECKED)


def hide_unreached(findings: Sequence[Finding], package: Package, at: Releases) -> list[Finding]:
    """Return one package's findings. One that an error certainly precedes becomes a note that names it.

    The error in front applies at least as widely and stays an error, so no stack loses its verdict.
    An import whose error is swallowed further out hides only warnings.
    """
    errors = _ErrorsByPlace(findings, package, at)
    hidden_by: dict[int, Finding] = {}

    def first(finding: Finding) -> Finding:
        """Return the error at the head of the chain that hides a finding."""
        while id(finding) in hidden_by:
            finding = hidden_by[id(finding)]
        return finding

    for finding in findings:
        if finding.severity is Severity.NOTE:
            continue
        for error in errors.ahead_of(finding):
            if _applies_as_widely(error, finding) and first(error) is not finding:
                hidden_by[id(finding)] = error
                break
    return [_as_note(each, first(each)) if id(each) in hidden_by else each for each in findings]


class _ErrorsByPlace:
    """A package's errors, arranged by what they stop."""

    def __init__(self, findings: Sequence[Finding], package: Package, at: Releases) -> None:
        self._package, self._at = package, at
        errors = [each for each in findings if each.is_error]
        swallowed = [
            (each, each.site)
            for each in findings
            if each.severity is Severity.WARNING and isinstance(each.site, ScannedImport)
        ]
        self._swallowed_at = {(site.path, site.line): (each, site) for each, site in swallowed}
        raising = [(each, each.site) for each in errors if each.site and _raises_in_its_own_body(each)]
        # A `try` around the import of a file does not save the rest of that file.
        raising += (
            (each, site)
            for each, site in swallowed
            if site.function is None and _is_caught(site, outer=True) and not _is_caught(site, outer=False)
        )
        self._in_body = grouped(raising, lambda pair: (pair[1].path, pair[1].function))
        on_import = (each for each, site in raising if site.function is None and self._is_sure(site, ()))
        self._imports = ImportOrder(package, at, grouped(on_import, lambda each: each.path or ""))
        uses = ((each, each.site) for each in errors if isinstance(each.site, UseSite))
        self._in_routine = grouped(uses, lambda pair: (id(pair[1].routine), id(pair[1].patch)))
        self._version_checks = list(filter(_is_the_packages_version_check, errors))
        refusing = [
            (each, each.site)
            for each in errors
            if each.kind is FindingKind.SIGNATURE and isinstance(each.site, ScannedPatch)
        ]
        self._on_entry = grouped(refusing, lambda pair: (pair[1].path, pair[1].line))
        self._refusing = grouped(refusing, lambda pair: (pair[1].path, pair[1].function, name_of(pair[1])))

    def ahead_of(self, finding: Finding) -> Iterator[Finding]:
        """Yield the errors that are raised whenever the finding's line would be reached, and before it."""
        site = finding.site
        if isinstance(site, UseSite):
            yield from self._ahead_of_use(site)
        elif isinstance(site, ScannedImport):
            yield from self._ahead_of_import(site)
        elif site and finding.kind is FindingKind.SIGNATURE:
            yield from self._stopping(site)
        elif site:
            # A patch whose target is imported first says so itself, and stands or falls with that import.
            failing = chain(*(self._in_body.get((site.path, name), ()) for name in (None, site.function)))
            same = (line for each, line in failing if each.cause == finding.cause and line.line <= site.line)
            own = next((line for line in same if isinstance(line, ScannedImport)), None)
            yield from self._ahead_of_import(own) if own else self._ahead_of_line(site, site.line)

    def _ahead_of_import(self, site: ScannedImport) -> Iterator[Finding]:
        """Yield the errors that are raised before an import is reached."""
        if site.function is None:
            # The imports at the top of a file are mended together, but not with one below a definition.
            definitions = _definition_lines(self._package).get(site.path, ())
            above = max((line for line in definitions if line < site.line), default=0)
            failing = (line for _, line in self._in_body.get((site.path, None), ()))
            block = [each.line for each in failing if isinstance(each, ScannedImport) and each.line > above]
            earlier = self._imports.failures_before(site.path, min([*block, site.line]))
            # So are the errors of the files that their package's `__init__.py` lists side by side.
            listed = self._imports.listed_with(site.path)
            yield from (each for each in earlier if not (each.is_error and each.path in listed))
            return
        yield from self._imports.failures_before(site.path)
        # Neighbouring lines under equal conditions stand in one `try`.
        warning, neighbour = self._swallowed_at.get((site.path, site.line - 1), (None, site))
        if warning and neighbour.conditions == site.conditions:
            yield warning
        served = self._package.patches_needing(site)
        if served and all(patch.replacement_name == site.function for patch in served):
            ways = [[*self._stopping(patch), *self._refusing_calls(patch, site)] for patch in served]
            if all(ways):
                yield from ways[0]
        yield from self._ahead_of_line(site, site.line)

    def _ahead_of_use(self, site: UseSite) -> Iterator[Finding]:
        """Yield the errors that are raised before a use is reached."""
        routine = site.routine
        if site.patch:
            yield from self._stopping(site.patch)
            yield from self._refusing_calls(site.patch, site)
            yield from self._version_checks
        if site.path == routine.path:
            yield from self._ahead_of_line(site, site.line)
        else:
            yield from self._imports.failures_before(site.path)
            if routine.name:
                yield from self._imports.failures_before(routine.path)
        for error, earlier in self._in_routine.get((id(routine), id(site.patch)), ()):
            steps = routine.uses.index(site.use) - routine.uses.index(earlier.use)
            is_ahead = steps > 0 and (earlier.use.ahead_of is None or steps <= earlier.use.ahead_of)
            is_elsewhere = (earlier.path, earlier.line) != (site.path, site.line)
            if is_ahead and is_elsewhere and self._is_sure(earlier, site.conditions):
                yield error

    def _ahead_of_line(self, site: Site, line: int) -> Iterator[Finding]:
        """Yield what fails on importing a site's file, and on the earlier lines of its function."""
        if site.function is None:
            yield from self._imports.failures_before(site.path, line)
        else:
            yield from self._imports.failures_before(site.path)
            yield from (each for each in self._in_function(site) if (each.line or 0) < line)

    def _stopping(self, patch: ScannedPatch) -> Iterator[Finding]:
        """Yield the errors after which a replacement is never called. One after the patch's line will do."""
        yield from self._imports.failures_before(patch.path)
        yield from self._imports.failures_before(patch.replacement_path or patch.path)
        yield from self._in_function(patch)
        yield from self._in_constructor(patch)
        yield from self._at_its_model(patch)

    def _in_constructor(self, patch: ScannedPatch) -> Iterator[Finding]:
        """Yield what always fails in a replaced constructor, so that no object has the patched method."""
        owner, _, method = name_of(patch).rpartition(".")
        # The constructor may itself call these before it fails.
        if method.startswith("_") or "init" in method or not self._package.changes(f"{owner}.__init__"):
            return
        if self._at.symbol(name_of(patch)).form is not Form.PLAIN:
            return
        for other in self._package.patches_beside(patch):
            is_constructor = name_of(other) == f"{owner}.__init__" and other.scope is Scope.PROCESS
            if is_constructor and other.replacement_name and self._is_sure(other, patch.conditions):
                inside = self._in_body.get((other.replacement_path or "", other.replacement_name), ())
                imports = ((each, line) for each, line in inside if isinstance(line, ScannedImport))
                yield from (each for each, line in imports if self._is_sure(line, ()))

    def _at_its_model(self, patch: ScannedPatch) -> Iterator[Finding]:
        """Yield the signature error that keeps every call out of the base model around a patched part."""
        model = model_around(patch) or ""
        for error, entry in self._refusing.get((patch.path, patch.function, f"{model}.forward"), ()):
            # A replaced head may call its base model in a way that fits.
            head = f"{model.removesuffix('Model')}For"
            has_own_head = any(name_of(each).startswith(head) for each in self._package.patches_beside(patch))
            # Where an encoder or a decoder holds the layers, other classes may reach them without the model.
            is_only_way = self._at.exists(f"{model}{RESULT}.layers")
            if is_only_way and not has_own_head and self._is_sure(entry, patch.conditions):
                yield error

    def _in_function(self, site: Site) -> Iterator[Finding]:
        """Yield the errors that the site's function is sure to raise when the site runs, by line."""
        failing = self._in_body.get((site.path, site.function), ())
        for error, line in sorted(failing, key=lambda pair: pair[1].line):
            # A use does not know of every early return before it.
            is_late_use = isinstance(line, UseSite) and line.line > site.line
            if not is_late_use and self._is_sure(line, site.conditions):
                yield error

    def _refusing_calls(self, patch: ScannedPatch, inside: Site) -> Iterator[Finding]:
        """Yield the signature error that keeps every call out of the replacement that a line is in."""
        for error, entry in self._on_entry.get((patch.path, patch.line), ()):
            is_entry = _is_in_method(inside, entry) if entry.idiom == METHOD else entry is patch
            mismatch = is_entry and mismatch_of(entry, self._at)
            if mismatch and (mismatch.certain or is_given_every_argument(entry)):
                yield error

    def _is_sure(self, site: Site, given: Iterable[Condition]) -> bool:
        """Whether a line runs whenever its function does and the given conditions hold."""
        own = site.own_conditions if isinstance(site, UseSite) else site.conditions
        return all(
            each.outer
            or self._at.holds([each])
            or (each in given and not any(leaf.kind in _VAGUE for leaf in each.leaves()))
            for each in own
        )


@per_package
def _definition_lines(package: Package) -> dict[str, list[int]]:
    """Return, by file, where the functions and classes begin that the scan has read."""
    named = grouped((each for each in package.scan.routines if each.name), lambda each: each.path)
    return {path: [each.line for each in routines] for path, routines in named.items()}


def _is_caught(site: ScannedImport, *, outer: bool) -> bool:
    """Whether a `try` catches the import's error: with `outer`, one in a caller or an importing file."""
    return any(each.outer == outer and each.catches(ImportError) for each in site.conditions)


def _raises_in_its_own_body(error: Finding) -> bool:
    """Whether its line stands in the very function, or top level, that its site names."""
    site = error.site
    if isinstance(site, UseSite):
        is_inside = site.path == site.routine.path and site.line >= site.routine.line
        return is_inside and (
            site.use.action is Action.REFUSE or (not site.patch and site.use.ahead_of is None)
        )
    return error.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET)


def _is_the_packages_version_check(error: Finding) -> bool:
    """Whether it is the refusal in a function that serves no one patch, and that is called on import."""
    routine = error.site.routine if isinstance(error.site, UseSite) else None
    is_apart = routine and routine.name and not (routine.serves or routine.is_replacement)
    return bool(is_apart) and error.kind is FindingKind.REFUSED and error.stops and not error.families


def _is_in_method(site: Site, method: ScannedPatch) -> bool:
    """Whether a site lies in this method of a replacement class."""
    if not isinstance(site, UseSite) or site.patch is None or site.path != method.replacement_path:
        return False
    above = [each for each in site.routine.methods if each.path == site.path and each.line <= site.line]
    nearest = max(above, key=lambda each: each.line, default=None)
    return nearest is not None and method.target == f"{site.patch.target}.{nearest.name}"


def _applies_as_widely(error: Finding, other: Finding) -> bool:
    """Whether an error arises for every model and setting that the other finding does, and is as grave."""
    has_its_families = not error.families or (bool(other.families) and other.families <= error.families)
    return has_its_families and error.by_default >= other.by_default and error.is_error >= other.is_error


def _as_note(finding: Finding, front: Finding) -> Finding:
    return replace(
        finding,
        severity=Severity.NOTE,
        severity_alone=finding.severity,
        message=f"{finding.message} For now it is not reached, since {front.path}:{front.line} fails first.",
    )
