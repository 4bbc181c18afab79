"""Keeps the names of release 1.0.0 working, for the programs that were written against them.

Nothing in the project uses an old name. All module names here are relative to `catalog`.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from operator import attrgetter
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# Each old module, and where it is now.
MOVED = {
    "api.shapes": "api.serializers",
    "audit.advice": "audit.advice.other_releases",
    "audit.calls": "audit.signatures.calls",
    "audit.causes": "audit.reports.causes",
    "audit.choosing": "audit.stacks.choosing",
    "audit.circumstances": "audit.execution.circumstances",
    "audit.clues": "audit.crashes.matching",
    "audit.fitting": "audit.signatures.fitting",
    "audit.focus": "audit.stacks.focus",
    "audit.gaps": "audit.reports.gaps",
    "audit.grid": "audit.reports.grid",
    "audit.guessing": "audit.crashes.guessing",
    "audit.report": "audit.reports.report",
    "audit.shims": "audit.execution.shims",
    "audit.stack": "audit.stacks.stack",
    "ingest.additions": "ingest.curation.additions",
    "ingest.baselines": "ingest.curation.baselines",
    "ingest.curation": "ingest.curation.decisions",
    "ingest.edits": "ingest.curation.edits",
    "ingest.holds": "ingest.curation.holds",
    "ingest.overrides": "ingest.curation.overrides",
    "ingest.undoing": "ingest.curation.undoing",
    "product": "code_stamp",
    "queries.architectures": "queries.pages.architectures",
    "queries.auditing.shelf": "queries.auditing.scan_store",
    "queries.backup": "queries.exports.backup",
    "queries.bits": "queries.search.bits",
    "queries.breakdown": "queries.pages.breakdown",
    "queries.changes": "queries.releases.changes",
    "queries.columns": "queries.search.columns",
    "queries.compare": "queries.pages.compare",
    "queries.curation": "queries.exports.curation",
    "queries.desk": "queries.pages.desk",
    "queries.export": "queries.exports.streams",
    "queries.home": "queries.pages.home",
    "queries.matrix": "queries.pages.matrix",
    "queries.objects": "queries.exports.objects",
    "queries.offers": "queries.search.suggestions",
    "queries.reading": "queries.revisions",
    "queries.releases": "queries.releases.affected",
    "queries.repositories": "queries.pages.repositories",
    "queries.scans": "queries.auditing.scans",
    "queries.search": "queries.search.matching",
    "queries.selection": "queries.search.selection",
    "queries.targets": "queries.pages.targets",
    "queries.texts": "queries.search.texts",
    "queries.timeline": "queries.releases.timeline",
    "scanner.aims": "scanner.families.aims",
    "scanner.callers": "scanner.triggers.callers",
    "scanner.evaluation.helpers": "scanner.state.helpers",
    "scanner.evaluation.relevance": "scanner.state.relevance",
    "scanner.facts": "scanner.state.facts",
    "scanner.frames": "scanner.state.frames",
    "scanner.guards": "scanner.state.guards",
    "scanner.imports": "scanner.results.imports",
    "scanner.knowledge": "scanner.state.knowledge",
    "scanner.outline": "scanner.code.outline",
    "scanner.patches": "scanner.results.patches",
    "scanner.project": "scanner.code.project",
    "scanner.replacements": "scanner.results.replacements",
    "scanner.roles": "scanner.results.roles",
    "scanner.spelling": "scanner.code.spelling",
    "scanner.syntax": "scanner.code.syntax",
    "scanner.values": "scanner.state.values",
    "scanner.writes": "scanner.state.writes",
    "upstream.moment": "upstream.cursor",
    "upstream.standing": "upstream.status",
    "views.caching": "middleware.caching",
    "views.client": "middleware.client",
    "views.origins": "middleware.cors",
    "views.outages": "middleware.outages",
    "views.rates": "middleware.rates",
}
# For a module of today: the old names of what it held, with the new ones. `module:name` is in another.
RENAMED = {
    "admin.architectures": {"StandingFilter": "StatusFilter"},
    "admin.base": {"may": "has_perms"},
    "admin.evidence": {"SeenAdmin": "EvidenceAdmin"},
    "admin.patches": {"RepositoryFilter": "RepositoryListFilter"},
    "api.audit": {
        "AuditRequest": "AuditRequestSerializer",
        "AuditedPackage": "AuditedPackageSerializer",
        "ReleaseRun": "ReleaseRunSerializer",
        "Finding": "FindingSerializer",
        "NameSpan": "NameSpanSerializer",
        "SuspectPatch": "SuspectPatchSerializer",
        "ErrorName": "ErrorNameSerializer",
        "Audit": "AuditSerializer",
    },
    "api.base": {"Paging": "PagingSerializer", "Listed": "ListedSerializer", "one": "first_or_404"},
    "api.releases": {
        "Release": "ReleaseSerializer",
        "Releases": "ReleasesSerializer",
        "AffectedTarget": "AffectedTargetSerializer",
        "AffectedProject": "AffectedProjectSerializer",
        "ReleaseChanges": "ReleaseChangesSerializer",
    },
    "api.serializers": {
        "Patch": "PatchSerializer",
        "Architecture": "ArchitectureSerializer",
        "Repository": "RepositorySerializer",
        "File": "FileSerializer",
        "Target": "TargetSerializer",
    },
    "api.symbols": {"Span": "SpanSerializer", "Symbol": "SymbolSerializer"},
    "audit.advice.other_releases": {"Best": "BestRelease"},
    "audit.execution.circumstances": {"Fate": "ErrorOutcome", "fate": "error_outcome"},
    "audit.overlaps": {"Write": "ProjectWrite"},
    "audit.releases": {"Watched": "WatchedReleases"},
    "audit.stacks.choosing": {"Choice": "ChosenRelease"},
    "audit.stacks.stack": {"Shelf": "ScanStore", "Entry": "StackEntry"},
    "code_stamp": {"product_stamp": "code_stamp"},
    "domain.scan": {"Binding": "ReplacementBinding"},
    "domain.vocabulary": {"Happening": "ChangeKind"},
    "formats.pastes.facts": {"Clue": "ParsedError", "Frame": "TracebackFrame"},
    "formats.values": {"moment": "timestamp"},
    "ingest.ledger.records": {
        "ReadingKey": "SnapshotKey",
        "Reading": "LedgerSnapshot",
        "Seen": "LedgerSighting",
        "Entry": "LedgerPatch",
    },
    "ingest.report": {"Report": "WriteReport"},
    "ingest.write": {"by": "index_by"},
    "management.auditing.arguments": {"Arguments": "AuditArguments"},
    "management.auditing.supply": {"Supply": "ScanSupplier"},
    "queries.auditing.scan_store": {
        "CatalogShelf": "CatalogScanStore",
        "current_shelf": "current_scan_store",
    },
    "queries.pages.repositories": {"Release": "ScannedRelease"},
    "queries.releases.affected": {
        "Change": "NameChangeKind",
        "Use": "TargetPath",
        "unknown_parameters": "queries.filters.base:unknown_parameters",
    },
    "queries.revisions": {"Stamp": "RevisionStamp"},
    "queries.search.suggestions": {
        "offered_architectures": "suggested_architectures",
        "offered_repositories": "suggested_repositories",
    },
    "scanner.results.patches": {"Sighting": "ResolvedWrite"},
    "scanner.state.values": {
        "Use": "ParameterUse",
        "Release": "InstalledVersion",
        "Scope": "NameScope",
        "Entry": "TableEntry",
    },
    "scanner.state.writes": {"Write": "RecordedWrite"},
    "sources.environments": {"PYTHON_SECONDS": "sources.search_path:PYTHON_SECONDS"},
    "sources.source": {"LINK": "domain.scan:LINK"},
    "upstream.bindings": {"Kind": "BindingKind"},
    "upstream.build": {"Outcome": "IndexingOutcome"},
    "upstream.cursor": {"Moment": "ReleaseCursor"},
    "upstream.database": {"Place": "ScopePath"},
    "upstream.status": {"standing": "upstream_status"},
    "upstream.wheel_reader": {"Member": "WheelMember", "Reading": "ParsedModule"},
}
_STORE, _ERROR, _ERRORS = {"shelf": "store"}, {"clue": "error"}, {"clues": "errors"}
_SNAPSHOT, _CURSOR, _STATUS = {"reading": "snapshot"}, {"moment": "cursor"}, {"standing": "status"}
# For a module of today: its functions' old parameters, and its classes' old attributes and methods.
RENAMED_INSIDE = {
    "admin.evidence": {"TargetAdmin": _STATUS},
    "admin.jobs": {"JobAdmin": _STATUS},
    "audit.advice.other_releases": {"with_ways_out": _STORE},
    "audit.crashes.guessing": {"guess_versions": _ERRORS | _STORE},
    "audit.crashes.matching": dict.fromkeys(["is_about", "explains", "could_raise"], _ERROR),
    "audit.reports.report": {"audit": _STORE},
    "audit.stacks.stack": {"assemble": _STORE},
    "formats.pastes.facts": {"Paste": _ERRORS},
    "ingest.changes": {"scan_events": _SNAPSHOT},
    "ingest.ledger.book": {
        "Arrival": {"seen": "sighting"},
        "Ledger.add_snapshot": _SNAPSHOT,
        "Ledger.enter": _SNAPSHOT,
        "Ledger": {
            "add_reading": "add_snapshot",
            "add_entry": "add_patch",
            "readings": "snapshots",
            "entries": "patches",
        },
    },
    "ingest.ledger.deriving": {"could_hold": _SNAPSHOT},
    "ingest.ledger.matching": {"Candidate": {"entry": "patch", "seen": "sighting"}},
    "ingest.ledger.ordering": {"newest_first": {"readings": "snapshots"}, "built": _SNAPSHOT},
    "ingest.write": {"Write": {"standing": "upstream_status", "_standings": "_statuses"}},
    "management.auditing.supply": {"ScanSupplier": _STORE},
    "queries.auditing.answers": {"answer": _STORE},
    "queries.auditing.explanations": {
        "Explanation": _ERROR,
        "recognise": _ERROR | _STORE,
        "explain": _ERROR | _STORE,
    },
    "queries.auditing.grid": {"release_grid": _STORE},
    "queries.auditing.questions": {"Question": _ERRORS}
    | dict.fromkeys(["read", "read_limited", "from_paste", "from_link"], _STORE),
    "queries.releases.timeline": {"NameHistory": _STATUS},
    "upstream.entities": {"Entity.reread": _CURSOR},
    "upstream.former_names": {"module_behind": _CURSOR, "class_behind": _CURSOR},
    "upstream.inheritance": {"Inheritance.__init__": _CURSOR},
    "upstream.lookup": {"Lookup": _CURSOR},
}


class OldNameFinder(MetaPathFinder):
    """Steps in when one of the modules in the tables is imported, and not before."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, _, name = fullname.partition(".")
        if top != "catalog" or not (name in MOVED or name in RENAMED or name in RENAMED_INSIDE):
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.origin:
            spec.loader = _LoaderWithOldNames(fullname, spec.origin)
            return spec
        return ModuleSpec(fullname, _MovedModuleLoader()) if name in MOVED else None


class _MovedModuleLoader(Loader):
    """Makes the old name stand for the very module that has the new one."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"catalog.{MOVED[_relative(module)]}")


class _LoaderWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_find_old_name, module)
        for name, words in RENAMED_INSIDE.get(_relative(module), {}).items():
            owner, _, member = name.rpartition(".")
            holder = getattr(module, owner) if owner else module
            if inspect.isclass(found := getattr(holder, member)):
                _add_old_members(found, words)
            else:
                setattr(holder, member, _with_old_keywords(found, words))


def _relative(module: ModuleType) -> str:
    return module.__name__.removeprefix("catalog.")


def _find_old_name(module: ModuleType, name: str) -> object:
    """Return what a module once had under a name that it now lacks."""
    if new := RENAMED.get(_relative(module), {}).get(name):
        return resolve_name(f"catalog.{new}") if ":" in new else getattr(module, new)
    # A module that became a folder: what it held is now in one of the folder's files.
    moved = MOVED.get(_relative(module))
    if moved and name[:1].isalpha() and not find_spec(f"{module.__name__}.{name}"):
        return getattr(import_module(f"catalog.{moved}"), name)
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


def _add_old_members(owner: Any, words: dict[str, str]) -> None:
    """Give a class its old methods and attributes, and its constructor the old keywords."""
    for old, new in words.items():
        method = getattr(owner, new, None)
        attribute = property(attrgetter(new), partial(_set_attribute, new))
        setattr(owner, old, method if inspect.isfunction(method) else attribute)
    if not set(words.values()).isdisjoint(inspect.signature(owner.__init__).parameters):
        owner.__init__ = _with_old_keywords(owner.__init__, words)


def _set_attribute(name: str, instance: object, value: object) -> None:
    setattr(instance, name, value)


def _with_old_keywords(function: Callable[..., object], words: dict[str, str]) -> Callable[..., object]:
    """Return a function that takes both the old keywords and the new ones, and shows the old signature."""

    @wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        return function(*arguments, **{words.get(key, key): value for key, value in keywords.items()})

    signature, old = inspect.signature(function), {new: old for old, new in words.items()}
    parameters = [each.replace(name=old.get(name, name)) for name, each in signature.parameters.items()]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call
