"""What the catalog and the index know about the names in an error."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import Q
from packaging.version import Version

from catalog.audit.crashes.matching import could_raise
from catalog.audit.wording import counted, describe_presence, describe_runs
from catalog.domain.grouping import grouped
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedPatch
from catalog.domain.vocabulary import RELEASE_KINDS, Role
from catalog.formats.pastes.facts import ParsedError, Symptom
from catalog.models import Patch, Sighting
from catalog.queries.auditing.scan_store import CatalogScanStore, is_version
from catalog.queries.releases.timeline import Stage, name_history
from catalog.resolve.targets import canonical_names
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import Span

SHOWN_PATCHES = 12
_METHODS_OF_ALL = ("__init__", "forward")  # before Python 3.10 an error names a method without its class
_PROBLEMS = {
    Symptom.KEYWORD: "lack {parameter}",
    Symptom.POSITIONS: "take a fixed number of arguments",
    Symptom.REQUIRED: "require {parameter}",
}


@dataclass(frozen=True, slots=True)
class Suspect:
    """A patch that could have to do with an error."""

    patch: Patch
    releases: tuple[str, ...] = ()
    """For a replacement: the indexed releases in which it can raise the error, oldest first."""

    @property
    def release_range(self) -> str:
        return describe_runs([(self.releases[0], self.releases[-1])]) if self.releases else ""


class Dropped(NamedTuple):
    """The last release with a name or a keyword, and the first without it."""

    last_in: str
    gone_in: str


@dataclass(frozen=True, slots=True)
class Explanation:
    """What is known of the name in one error."""

    error: ParsedError
    upstream_name: str
    """The name's full path, if it is upstream's and no replacement's."""
    summary: str
    stages: tuple[Stage, ...]
    suspects: tuple[Suspect, ...]

    @property
    def search(self) -> str:
        return self.upstream_name or self.error.name.rpartition(".")[2]

    def dropped(self, index: SymbolIndex, release: str | None) -> Dropped | None:
        """Return when upstream dropped the name or the keyword, if `release` (or the newest) lacks it."""
        return _dropped(self.error, self.upstream_name, index, release) if self.upstream_name else None

    @property
    def by_repository(self) -> list[tuple[str, list[Suspect], int]]:
        """Each repository, its first suspects, and how many more it has."""
        groups = grouped(self.suspects, lambda each: each.patch.repository_id).values()
        return [
            (same[0].patch.repository_id, same[:SHOWN_PATCHES], len(same[SHOWN_PATCHES:])) for same in groups
        ]


def recognise(error: ParsedError, store: CatalogScanStore, index: SymbolIndex) -> ParsedError | None:
    """Return the error without the parts that are unknown here, or None if its name is unknown."""
    name, replacements = _upstream_name(error, index), _replacements(error, store)
    if not name and not replacements:
        return _about_its_class(error, store, index)
    targets = filter(None, {name, *(each.patch.target_id for each in replacements)})
    functions = (function for target in targets for function in (target, f"{target}.__init__"))
    known = not error.parameter or any(_spans_with(error.parameter, each, index) for each in functions)
    return error if known else replace(error, parameter="")


def explain(error: ParsedError, store: CatalogScanStore, index: SymbolIndex, seen: list[str]) -> Explanation:
    """Return the history of an error's name, and the patches on it or with a replacement of that name.

    `seen` holds the repositories that the traceback passes through.
    """
    name, suspects = _upstream_name(error, index), _replacements(error, store)
    # A name that is upstream's too means a project's copy only if the traceback passes through that project.
    is_copy = any(each.patch.repository_id in seen for each in suspects)
    if suspects and (not name or (is_copy and not _dropped(error, name, index, None))):
        return Explanation(error, "", _about_replacements(error, suspects), (), tuple(suspects))
    if not name:
        return Explanation(error, "", f"No known patch has to do with {error.name}.", (), ())
    # Nobody patches an instance's attribute. It is the patches on its class that read it.
    is_of_instances = not index.ever_existed(name) and any(
        each.exists for each in index.attribute_history(name)
    )
    patches = _patches_on(name.rpartition(".")[0] if is_of_instances else name, index, seen)
    projects, what = len({patch.repository_id for patch in patches}), "its class" if is_of_instances else "it"
    who = (
        f"{counted(projects, 'project')} patched {what}." if projects else f"No known project patches {what}."
    )
    summary = f"{name} {describe_presence(index, name)}.{_about_detail(error, name, index)} {who}"
    stages = [] if is_of_instances else name_history(index, name).stages
    return Explanation(error, name, summary, tuple(stages), tuple(map(Suspect, patches)))


def _about_its_class(error: ParsedError, store: CatalogScanStore, index: SymbolIndex) -> ParsedError | None:
    """Return an error about the class in place of one about an unknown member, if the class is patched."""
    about = ParsedError(Symptom.MEMBER, error.name.rpartition(".")[0])
    if not error.symptom.is_traceable or not about.name.rpartition(".")[2][:1].isupper():
        return None
    name = _upstream_name(about, index)
    return about if (name and _patches_on(name, index, [])) or _replacements(about, store) else None


def _upstream_name(error: ParsedError, index: SymbolIndex) -> str:
    """Return the full path of an error's name, if some release has it or some project patches it."""
    first, dot, rest = error.name.partition(".")
    if first in index.libraries():
        paths = [error.name]
    elif error.symptom.is_of_a_call and not dot and first.islower():
        paths = _functions_named(first, index)
    else:
        classes = index.classes_named(first) or index.classes_named(first, anywhere=True)
        paths = [path + dot + rest for path in classes]
    for path in paths:
        if index.ever_existed(path) or any(span.exists for span in index.attribute_history(path)):
            return path
    patched = Patch.objects.visible().filter(target__in=[*paths, error.name])
    return patched.values_list("target", flat=True).first() or ""


def _functions_named(name: str, index: SymbolIndex) -> list[str]:
    """Return the function of transformers that a bare name means, if it can mean only one."""
    if name in _METHODS_OF_ALL:
        return []
    places = index.places_named(name, TRANSFORMERS)
    return places if len(places) == 1 and index.owner(places[0].rpartition(".")[0]).kind == "module" else []


def _dropped(error: ParsedError, name: str, index: SymbolIndex, release: str | None) -> Dropped | None:
    if error.symptom is Symptom.KEYWORD and error.parameter:
        having = _spans_with(error.parameter, name, index)
    elif error.symptom is Symptom.MISSING:
        history = index.history(name) if index.ever_existed(name) else index.attribute_history(name)
        having = [span for span in history if span.exists is not False]
        having = having if any(span.exists for span in having) else []
    else:
        return None
    releases = index.releases(library_of(name))
    if not having:
        return None
    here = Version(release or releases[-1])
    before = [span for span in having if Version(span.first) <= here]
    if not before or Version(before[-1].last) >= here or before[-1].last == releases[-1]:
        return None
    return Dropped(before[-1].last, releases[releases.index(before[-1].last) + 1])


def _patches_on(name: str, index: SymbolIndex, seen: list[str]) -> list[Patch]:
    """Return the patches on a name or its members, and the `seen` projects' unresolved ones like it."""
    names = canonical_names(index, name)
    fitting = Q(target__in=names)
    if index.owner(name).kind != "module":
        for each in names:
            fitting |= Q(target__name__startswith=f"{each}.")
    fitting |= Q(target=None, repository__in=seen, written__endswith=f".{name.rpartition('.')[2]}")
    patches = Patch.objects.visible().filter(fitting, role=Role.PATCH)
    return sorted(patches, key=lambda patch: patch.repository_id not in seen)


def _replacements(error: ParsedError, store: CatalogScanStore) -> list[Suspect]:
    """Return the patches whose replacement could raise this error, in any release that was scanned."""
    if not (error.symptom.is_of_a_call or error.symptom is Symptom.MEMBER):
        return []
    last = error.name.removesuffix(".__init__").rpartition(".")[2]
    sightings = Sighting.objects.filter(pk__in=store.sightings_by_replacement.get(last, ()))
    named = Patch.objects.visible().filter(role=Role.PATCH, id__in=sightings.values("patch"))
    releases: dict[str, list[str]] = defaultdict(list)
    for patch, facts, kind, ref in sightings.values_list("patch", "facts", "snapshot__kind", "snapshot__ref"):
        if could_raise(ScannedPatch.from_json({"path": "", "line": 0, **facts}), error):
            releases[patch] += [ref] if kind in RELEASE_KINDS and is_version(ref) else []
    return [
        Suspect(each, tuple(sorted(releases[each.id], key=Version))) for each in named if each.id in releases
    ]


def _about_replacements(error: ParsedError, suspects: list[Suspect]) -> str:
    projects = counted(len({each.patch.repository_id for each in suspects}), "project")
    if error.symptom is Symptom.MEMBER:
        return f"{projects} patched in a class named {error.name}. Its members are not checked."
    problem = _PROBLEMS[error.symptom].format(parameter=error.parameter or "that parameter")
    return f"{projects} had replacements named {error.name} that {problem}."


def _about_detail(error: ParsedError, name: str, index: SymbolIndex) -> str:
    if error.symptom is Symptom.MEMBER:
        return " The member that failed is not known."
    if spans := _spans_with(error.parameter, name, index):
        kept = [span for span in spans if error.parameter in span.keywords]
        how = f" (from {kept[0].first} only as a former keyword)" if kept else ""
        extent = f"from {library_of(name)} {spans[0].first}, last in {spans[-1].last}"
        return f" It has {error.parameter} {extent}{how}."
    return ""


def _spans_with(parameter: str, function: str, index: SymbolIndex) -> list[Span]:
    """Return the spans of releases in which a function takes this parameter."""
    spans = index.history(function)
    return [
        each for each in spans if each.signature and parameter in each.signature.names.union(each.keywords)
    ]
