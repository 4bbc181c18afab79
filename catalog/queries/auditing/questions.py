"""What an audit is asked. It holds only names that the catalog or the index knows, so it can be a link."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from catalog.audit.crashes.culprits import Crash, CrashFrame
from catalog.audit.crashes.guessing import guess_versions
from catalog.audit.package import Package
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.stack import Stack, StackEntry, assemble
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import (
    Mention,
    ParsedError,
    Paste,
    Symptom,
    TracebackFrame,
    TrainingConfig,
    required,
)
from catalog.formats.pastes.reader import read_paste
from catalog.formats.pastes.size import check_text
from catalog.formats.pastes.tracebacks import is_exception
from catalog.queries.auditing.configs import known_settings, read_config, turned_on
from catalog.queries.auditing.explanations import recognise
from catalog.queries.auditing.focusing import focus_of_paste, focus_on
from catalog.queries.auditing.frames import families_in, package_of, top_package
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.queries.search.model_names import named_model
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

_PIN = re.compile(r"([\w.-]+)([^@]*)(@url)?")
_ERROR = re.compile(rf"({'|'.join(Symptom)}):([\w.]{{1,{limits.NAME_LENGTH}}})(?::(\w{{1,100}}))?", re.ASCII)
_PLACE = re.compile(r"([\w.-]+)(?::([\w./-]{1,500}):([0-9]{1,7}))?", re.ASCII)
_UNKNOWN_CODE = "-"
_TRIED_ERRORS = 40
_KEPT_FRAMES = 8


@dataclass(frozen=True, slots=True)
class Question:
    """A stack, a model, a config and a crash, as far as they were given and are known."""

    packages: tuple[Mention, ...] = ()
    guessed: tuple[Mention, ...] = ()
    """Versions that were not given, but that explain the error."""
    seen: tuple[str, ...] = ()
    """The packages that a traceback passes through."""
    errors: tuple[ParsedError, ...] = ()
    focus: Focus = field(default_factory=Focus)
    other_packages: int = 0
    other_errors: int = 0
    error: str = ""
    places: tuple[CrashFrame, ...] = ()
    families: tuple[str, ...] = ()
    """Those that the traceback passes through."""
    config: TrainingConfig | None = None

    @property
    def mentions(self) -> list[Mention]:
        guessed = {each.name for each in self.guessed}
        return [*(each for each in self.packages if each.name not in guessed), *self.guessed]

    @property
    def crash(self) -> Crash:
        error = self.error or ("Exception" if self.other_errors else "")
        return Crash(
            self.errors, error, self.places or tuple(map(CrashFrame, self.seen)), frozenset(self.families)
        )

    @property
    def link(self) -> str:
        config = self.config or TrainingConfig("")
        fields = {
            "pin": [f"{each}{'@url' * each.direct}" for each in self.packages],
            "assumed": [f"{each.name}=={each.assumed}" for each in self.packages if each.assumed],
            "guess": list(map(str, self.guessed)),
            "seen": list(self.seen),
            "error": [f"{each.symptom}:{each.name}:{each.parameter}".rstrip(":") for each in self.errors],
            "raised": self.error,
            "at": list(map(_place_text, self.places)),
            "in_family": list(self.families),
            "config": config.package,
            "set": list(map(":".join, config.settings)),
            "architecture": self.focus.name,
            "read_as": self.focus.read_as,
            "guessed_model": int(self.focus.guessed),
            "remote": int(self.focus.remote_code),
            "unknown_packages": self.other_packages,
            "unknown_errors": self.other_errors,
        }
        query = urlencode({key: value for key, value in fields.items() if value}, doseq=True, safe="=:,/")
        return f"{reverse('audit')}?{query}"

    def with_pins(self, pins: Iterable[str]) -> "Question":
        """Return the question for the same stack, model and config after these pins, without the crash."""
        changed = {each.name: each for each in map(_mention, pins)}
        kept = [each for each in self.packages if each.name not in changed]
        guessed = tuple(each for each in self.guessed if each.name not in changed)
        return Question((*kept, *changed.values()), guessed, focus=self.focus, config=self.config)

    def with_crash_of(self, other: "Question") -> "Question":
        """Return this question with the pasted crash of another."""
        parts = ("seen", "errors", "other_errors", "error", "places", "families")
        return replace(self, **{part: getattr(other, part) for part in parts})


def read(text: str, store: CatalogScanStore, index: SymbolIndex) -> Paste:
    """Return the packages, errors, frames and config in a text."""
    paste = read_paste(text, store.known_names(index), index.libraries())
    packages = tuple(dict.fromkeys(map(store.told_apart, paste.packages)))
    config = read_config(text, {each.name for each in packages}, store)
    errors = tuple(each for each in paste.errors if not config or each.symptom is not Symptom.NAMED)
    return replace(paste, packages=packages, errors=errors, config=config)


def read_limited(text: str, store: CatalogScanStore, index: SymbolIndex) -> Paste:
    """Like `read`, but refuse a text beyond the site's limits."""
    check_text(text)
    return read(text, store, index)


def from_paste(
    paste: Paste,
    store: CatalogScanStore,
    index: SymbolIndex,
    also: Iterable[str] = (),
    scanned: Mapping[Mention, Package] | None = None,
) -> Question:
    """Return the question that a paste asks, without the names that the catalog does not know.

    `scanned` holds the packages that were read for this audit. They, and those `also` named, are known.
    """
    also = {*also, *(each.name for each in scanned or ())}
    names = {*store.known_names(index).values(), *also}
    packages = [each for each in paste.packages if each.name in names]
    named = {each.name for each in packages}
    implied = [paste.config.package, *turned_on(paste.config, store)] if paste.config else []
    tried = {error: recognise(error, store, index) for error in paste.errors[:_TRIED_ERRORS]}
    errors = tuple(dict.fromkeys(filter(None, tried.values())))[: limits.AUDITED_NAMES]
    patching = [name for name in named if name in store.repositories or name in also]
    owners = [(package_of(frame, store, patching), frame) for frame in paste.frames]
    frames = [(name, frame) for name, frame in owners if name]
    question = Question(
        (*packages, *(Mention(name) for name in implied if name not in named)),
        guess_versions(errors, frames, packages, store, index),
        tuple(dict.fromkeys(name for name, _ in frames)),
        errors,
        focus_of_paste(paste, index),
        len(paste.packages) - len(packages),
        sum(error.symptom is not Symptom.NAMED and not known for error, known in tried.items()),
        paste.error,
        families=tuple(each for each in dict.fromkeys(families_in(paste.frames)) if each in index.families()),
        config=paste.config,
    )
    most = limits.AUDITED_RELEASES if scanned is None else None
    stack = assemble(question.mentions, store, index, scanned or {}, most_releases=most)
    places = list(dict.fromkeys(reversed(list(_places(owners, stack, index)))))[:_KEPT_FRAMES]
    return replace(with_assumed(question, stack.entries), places=tuple(reversed(places)))


def with_assumed(question: Question, entries: Iterable[StackEntry]) -> Question:
    """Return the question with the releases that were assumed, so that its link outlasts newer ones."""
    guessed = {each.name for each in question.guessed}
    assumed = {each.name: each.checked_as or "" for each in entries if not each.version}
    packages = list(question.packages)
    if TRANSFORMERS in assumed.keys() - {each.name for each in question.mentions}:
        packages.append(Mention(TRANSFORMERS))
    marked = (
        each if each.version or each.name in guessed else replace(each, assumed=assumed.get(each.name, ""))
        for each in packages
    )
    return replace(question, packages=tuple(marked))


def _places(
    owners: Sequence[tuple[str | None, TracebackFrame]], stack: Stack, index: SymbolIndex
) -> Iterator[CrashFrame]:
    """Yield the frames outside the plain libraries, with a path only where a scan has that very file."""
    for name, frame in owners:
        parts = frame.path.split("/")
        if name:
            known = {path for each in stack.packages if each.name == name for path in each.paths}
            endings = ("/".join(parts[at:]) for at in range(len(parts)))
            path = next((each for each in endings if each in known), "")
            yield CrashFrame(name, path, frame.line if path else None)
        elif not index.library_in(top_package(frame)) and set(parts).isdisjoint(index.libraries()):
            yield CrashFrame()


def from_link(query: QueryDict, store: CatalogScanStore, index: SymbolIndex) -> Question:
    """Return the question in the query of a result's link. Unknown names in it are dropped."""
    if any(len(values) > limits.FILTER_VALUES for _, values in query.lists()):
        raise InputError(f"A link may name up to {limits.FILTER_VALUES} packages.")
    names = set(store.known_names(index).values())
    given = list(dict.fromkeys(map(_mention, query.getlist("pin"))))
    assumed = {each.name: each.version or "" for each in map(_mention, query.getlist("assumed"))}
    packages = tuple(
        replace(each, assumed=assumed.get(each.name, "")) for each in given if each.name in names
    )
    focus = focus_on(query.get("architecture", ""), index)
    # The link holds the known name that a typed one was read as, and nothing is shown that is not known.
    read_as = named_model(query.get("read_as", ""))
    if read_as and read_as.checkpoint and read_as.family == focus.family:
        focus = replace(focus, read_as=read_as.checkpoint.matched, guessed=query.get("guessed_model") == "1")
    error, configured = query.get("raised", ""), query.get("config", "")
    return Question(
        packages,
        tuple(each for each in map(_mention, query.getlist("guess")) if each.name in names),
        tuple(name for name in query.getlist("seen") if name in names),
        tuple(map(_parsed_error, query.getlist("error")[: limits.AUDITED_NAMES])),
        replace(focus, remote_code=query.get("remote") == "1"),
        _count(query, "unknown_packages") + len(given) - len(packages),
        _count(query, "unknown_errors"),
        error if is_exception(error) else "",
        tuple(_place(text, names) for text in query.getlist("at")[-_KEPT_FRAMES:]),
        tuple(each for each in query.getlist("in_family") if each in index.families()),
        known_settings(configured, query.getlist("set"), store) if configured in store.repositories else None,
    )


def narrowed(question: Question, name: str, index: SymbolIndex) -> Question:
    """Return the question for one model. One that is asked for by name beats one in a pasted config."""
    return replace(question, focus=focus_on(name, index) or question.focus)


def _place_text(place: CrashFrame) -> str:
    return f"{place.package}:{place.path}:{place.line or 0}" if place.path else place.package or _UNKNOWN_CODE


def _place(text: str, names: set[str]) -> CrashFrame:
    parts = _PLACE.fullmatch(text)
    if not parts or parts[1] not in names:
        return CrashFrame()
    return CrashFrame(parts[1], parts[2] or "", int(parts[3] or 0) or None)


def _mention(text: str) -> Mention:
    parts = _PIN.fullmatch(text.strip())
    if parts and (mention := required(parts[1], parts[2], direct=bool(parts[3]))):
        return mention
    raise InputError(f"{text[:100]!r} in the link is not NAME==VERSION.")


def _parsed_error(text: str) -> ParsedError:
    if parts := _ERROR.fullmatch(text):
        return ParsedError(Symptom(parts[1]), parts[2], parts[3] or "")
    raise InputError(f"{text[:100]!r} in the link is no error that the audit knows.")


def _count(query: QueryDict, key: str) -> int:
    text = query.get(key, "")
    return int(text) if re.fullmatch(r"[0-9]{1,7}", text) else 0
