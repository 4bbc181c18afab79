"""What an audit is asked. It holds only names that the catalog or the index knows, so it can be a link."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from catalog.audit.focus import Focus
from catalog.audit.guessing import guess_versions
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Clue, Frame, Mention, ModelConfig, Paste, Symptom, required
from catalog.formats.pastes.reader import read_paste
from catalog.formats.pastes.size import check_text
from catalog.queries.auditing.explanations import recognise
from catalog.queries.auditing.shelf import CatalogShelf
from catalog.queries.model_names import NamedModel, catalogued_model, named_model
from catalog.upstream.index import SymbolIndex

_PIN = re.compile(r"([\w.-]+)([^@]*)(@url)?")
_CLUE = re.compile(rf"({'|'.join(Symptom)}):([\w.]{{1,{limits.NAME_LENGTH}}})(?::(\w{{1,100}}))?", re.ASCII)
_TRIED_CLUES = 40


@dataclass(frozen=True, slots=True)
class Question:
    packages: tuple[Mention, ...] = ()
    guessed: tuple[Mention, ...] = ()
    """Versions that were not given, but that explain the error."""
    seen: tuple[str, ...] = ()
    """The packages that a traceback passes through."""
    clues: tuple[Clue, ...] = ()
    focus: Focus = field(default_factory=Focus)
    other_packages: int = 0
    other_errors: int = 0

    @property
    def mentions(self) -> list[Mention]:
        guessed = {each.name for each in self.guessed}
        return [*(each for each in self.packages if each.name not in guessed), *self.guessed]

    @property
    def link(self) -> str:
        fields = {
            "pin": [f"{each}{'@url' * each.direct}" for each in self.packages],
            "guess": list(map(str, self.guessed)),
            "seen": list(self.seen),
            "error": [f"{each.symptom}:{each.name}:{each.parameter}".rstrip(":") for each in self.clues],
            "architecture": self.focus.name,
            "read_as": self.focus.read_as,
            "guessed_model": int(self.focus.guessed),
            "remote": int(self.focus.remote_code),
            "unknown_packages": self.other_packages,
            "unknown_errors": self.other_errors,
        }
        query = urlencode({key: value for key, value in fields.items() if value}, doseq=True, safe="=:,")
        return f"{reverse('audit')}?{query}"


def read(text: str, shelf: CatalogShelf, index: SymbolIndex) -> Paste:
    paste = read_paste(text, shelf.known_names(index), index.libraries())
    return replace(paste, packages=tuple(dict.fromkeys(map(shelf.told_apart, paste.packages))))


def read_limited(text: str, shelf: CatalogShelf, index: SymbolIndex) -> Paste:
    check_text(text)
    return read(text, shelf, index)


def from_paste(paste: Paste, shelf: CatalogShelf, index: SymbolIndex, also: Iterable[str] = ()) -> Question:
    """`also` names packages that the catalog does not know, but that were scanned for this audit."""
    names = {*shelf.known_names(index).values(), *also}
    packages = tuple(each for each in paste.packages if each.name in names)
    tried = {clue: recognise(clue, shelf, index) for clue in paste.clues[:_TRIED_CLUES]}
    clues = tuple(dict.fromkeys(filter(None, tried.values())))[: limits.AUDITED_NAMES]
    named = {each.name for each in packages}
    frames = [(name, frame) for frame in paste.frames if (name := _package_of(frame, shelf, named))]
    return Question(
        packages,
        guess_versions(clues, frames, packages, shelf, index),
        tuple(dict.fromkeys(name for name, _ in frames)),
        clues,
        _focus_on_model(paste.model, index) if paste.model else Focus(),
        len(paste.packages) - len(packages),
        sum(clue.symptom is not Symptom.NAMED and not known for clue, known in tried.items()),
    )


def from_link(query: QueryDict, shelf: CatalogShelf, index: SymbolIndex) -> Question:
    if any(len(values) > limits.FILTER_VALUES for _, values in query.lists()):
        raise InputError(f"A link may name up to {limits.FILTER_VALUES} packages.")
    names = set(shelf.known_names(index).values())
    given = list(dict.fromkeys(map(_mention, query.getlist("pin"))))
    packages = tuple(each for each in given if each.name in names)
    focus = focus_on(query.get("architecture", ""), index)
    # The link holds the known name that a typed one was read as, and nothing is shown that is not known.
    read_as = named_model(query.get("read_as", ""))
    if read_as and read_as.checkpoint and read_as.family == focus.family:
        focus = replace(focus, read_as=read_as.checkpoint.matched, guessed=query.get("guessed_model") == "1")
    return Question(
        packages,
        tuple(each for each in map(_mention, query.getlist("guess")) if each.name in names),
        tuple(name for name in query.getlist("seen") if name in names),
        tuple(map(_clue, query.getlist("error")[: limits.AUDITED_NAMES])),
        replace(focus, remote_code=query.get("remote") == "1"),
        _count(query, "unknown_packages") + len(given) - len(packages),
        _count(query, "unknown_errors"),
    )


def narrowed(question: Question, name: str, index: SymbolIndex) -> Question:
    """A model that is asked for by name beats one in a pasted config."""
    return replace(question, focus=focus_on(name, index) or question.focus)


def focus_on(name: str, index: SymbolIndex) -> Focus:
    """`name` is a model's name, an architecture or a family, or empty for all models."""
    name = name.strip()
    focus = _focus(named_model(name), index) or _known_model(name, index)
    if name and not focus:
        raise InputError(
            f"{name[:100]!r} is no architecture or family that the catalog knows, nor a known model's name. "
            "Give a Hub id, or spell it as config.json does, such as LlamaForCausalLM or llama."
        )
    return focus


def _focus(model: NamedModel | None, index: SymbolIndex) -> Focus:
    if model is None:
        return Focus()
    is_remote = bool(model.family) and model.family not in index.families()
    read_as = model.checkpoint.matched if model.checkpoint else ""
    return Focus(model.name, model.family, read_as=read_as, guessed=model.guessed, is_remote_family=is_remote)


def _known_model(name: str, index: SymbolIndex) -> Focus:
    """Return the focus on an architecture or a family as config.json names it. Nothing is guessed."""
    if focus := _focus(catalogued_model(name), index):
        return focus
    family = name.lower().replace("-", "_")
    if family in index.families():
        return Focus(family, family)
    defined = index.model_classes().get(name)
    return Focus(name, defined.family) if defined else Focus()


def _focus_on_model(model: ModelConfig, index: SymbolIndex) -> Focus:
    by_name, by_type = _known_model(model.architecture, index), _known_model(model.model_type, index)
    focus = by_name if by_name.family else by_type or by_name
    return replace(focus, remote_code=model.remote_code or not focus)


def _package_of(frame: Frame, shelf: CatalogShelf, named: set[str]) -> str | None:
    """Only what follows site-packages names a package: a user's own folder may be called anything."""
    _, installed, inside = re.sub(r"dist-packages/", "site-packages/", frame.path).rpartition(
        "site-packages/"
    )
    folders = inside.split("/")[:-1]
    places = range(len(folders[:1] if installed else folders))
    return next(filter(None, (shelf.importer(folders, at, named) for at in places)), None)


def _mention(text: str) -> Mention:
    parts = _PIN.fullmatch(text.strip())
    if parts and (mention := required(parts[1], parts[2], direct=bool(parts[3]))):
        return mention
    raise InputError(f"{text[:100]!r} in the link is not NAME==VERSION.")


def _clue(text: str) -> Clue:
    if parts := _CLUE.fullmatch(text):
        return Clue(Symptom(parts[1]), parts[2], parts[3] or "")
    raise InputError(f"{text[:100]!r} in the link is no error that the audit knows.")


def _count(query: QueryDict, key: str) -> int:
    text = query.get(key, "")
    return int(text) if re.fullmatch(r"[0-9]{1,7}", text) else 0
