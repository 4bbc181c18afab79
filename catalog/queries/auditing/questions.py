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
from catalog.models import Architecture
from catalog.queries.auditing.explanations import recognise
from catalog.queries.auditing.shelf import CatalogShelf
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
            "remote": int(self.focus.remote_code),
            "unknown_packages": self.other_packages,
            "unknown_errors": self.other_errors,
        }
        query = urlencode({key: value for key, value in fields.items() if value}, doseq=True, safe="=:,")
        return f"{reverse('audit')}?{query}"


def read(text: str, shelf: CatalogShelf, index: SymbolIndex) -> Paste:
    return read_paste(text, shelf.known_names(index), index.libraries())


def read_limited(text: str, shelf: CatalogShelf, index: SymbolIndex) -> Paste:
    check_text(text)
    return read(text, shelf, index)


def from_paste(paste: Paste, shelf: CatalogShelf, index: SymbolIndex, also: Iterable[str] = ()) -> Question:
    """`also` names packages that the catalog does not know, but that were scanned for this audit."""
    names = {*shelf.known_names(index).values(), *also}
    packages = tuple(each for each in paste.packages if each.name in names)
    tried = {clue: recognise(clue, shelf, index) for clue in paste.clues[:_TRIED_CLUES]}
    clues = tuple(dict.fromkeys(filter(None, tried.values())))[: limits.AUDITED_NAMES]
    frames = [(name, frame) for frame in paste.frames if (name := _package_of(frame, shelf))]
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
    """`name` is an architecture or a family, or empty for all models."""
    name = name.strip()
    focus = _known_model(name, index)
    if name and not focus:
        raise InputError(
            f"{name[:100]!r} is no architecture or family that the catalog knows. "
            "Spell it as config.json does, such as LlamaForCausalLM or llama."
        )
    return focus


def _known_model(name: str, index: SymbolIndex) -> Focus:
    if not re.fullmatch(r"[\w-]{1,200}", name, re.ASCII):
        return Focus()
    if architecture := Architecture.objects.filter(name=name).first():
        return Focus(name, architecture.family_id)
    family = name.lower().replace("-", "_")
    if family in index.families():
        return Focus(family, family)
    defined = index.model_classes().get(name)
    return Focus(name, defined.family) if defined else Focus()


def _focus_on_model(model: ModelConfig, index: SymbolIndex) -> Focus:
    by_name, by_type = _known_model(model.architecture, index), _known_model(model.model_type, index)
    focus = by_name if by_name.family else by_type or by_name
    return replace(focus, remote_code=model.remote_code or not focus)


def _package_of(frame: Frame, shelf: CatalogShelf) -> str | None:
    """Only what follows site-packages names a package: a user's own folder may be called anything."""
    _, installed, inside = re.sub(r"dist-packages/", "site-packages/", frame.path).rpartition(
        "site-packages/"
    )
    folders = inside.split("/")[:-1]
    candidates = folders[:1] if installed else folders
    return next((shelf.by_import[folder] for folder in candidates if folder in shelf.by_import), None)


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
