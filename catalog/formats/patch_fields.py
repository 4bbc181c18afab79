"""A patch's fields, each declared once.

The loader's checks, the stored columns, the search, the exports, the API's schema and the admin's form are
all derived from `FIELDS`. A new field takes an entry here and, if it is a column, the model's field.
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, StrEnum, auto
from typing import Any

from catalog.domain.scan import ReplacementBinding
from catalog.domain.vocabulary import (
    Area,
    Component,
    Evidence,
    Hardware,
    OptionKind,
    Purpose,
    Role,
    Scope,
    State,
    Trigger,
    Upstream,
)
from catalog.formats import values
from catalog.formats.values import Check, list_of, optional


class Storage(Enum):
    """Where a field's effective value is kept."""

    COLUMN = auto()
    DETAIL = auto()  # in the column `details`, unless it has its default
    LINKS = auto()  # in a many-to-many table
    SIGHTING = auto()  # only among a sighting's facts, for the audit


class FormSection(StrEnum):
    """The headings of a curator's form, in order."""

    WHAT = "What it is"
    REVIEW = "Review"
    READERS = "For readers"
    SELDOM = "Seldom changed"


@dataclass(frozen=True, slots=True)
class ValueKind:
    """A type of value: its check, its type in JSON, and the value that goes without saying."""

    check: Check
    json_type: type = str
    default: Any = None
    nullable: bool = True
    item_type: type = str  # of a list
    words: tuple[str, ...] = ()  # all that it may be, where that is a closed set
    is_long: bool = False


@dataclass(frozen=True, slots=True)
class Curated:
    """How a curator's form offers a field."""

    section: FormSection
    hint: str = ""
    label: str | None = None
    after: str = ""  # the field that it follows, where that is not the one declared before it


@dataclass(frozen=True, slots=True)
class PatchField:
    """One field of a patch: its type, its meaning, where it is stored and who may set it."""

    name: str
    kind: ValueKind
    meaning: str
    """As the API's manual gives it."""
    _: KW_ONLY
    storage: Storage = Storage.COLUMN
    curated: Curated | None = None
    derived: bool = False
    """Lists and scans give it, so a curator's value is a correction of theirs."""
    loaded: bool = True
    """False where it is the patch's place, or follows from the symbol index."""
    may_be_none: bool = False
    """In a loaded row an empty value says "none". Otherwise it says "derive it"."""
    searched: bool = False
    public: bool = True


def one_of(words: Iterable[str], default: str | None = None, *, nullable: bool = False) -> ValueKind:
    """Return the kind of a field that holds a word of a closed set."""
    allowed = tuple(map(str, words))
    check = values.word(allowed)
    return ValueKind(optional(check) if nullable else check, str, default, nullable, words=allowed)


def names(check: Check) -> ValueKind:
    """Return the kind of a field that holds a list of distinct names."""
    return ValueKind(list_of(check), list, [], nullable=False)


def _written(value: Any) -> str:
    if not (found := values.text(value).strip()):
        raise values.refuse("the target as the code spells it", value)
    return found


def _option(value: Any) -> dict[str, Any]:
    checks = {
        "default": lambda text: None if text is None else values.text(text),
        "kind": values.word(OptionKind),
        "name": values.text,
    }
    return dict.fromkeys(checks) | values.checked(value, checks, required=["name", "kind"])


KEY = ValueKind(values.name, nullable=False)
NAME = ValueKind(optional(values.name))
IDENTIFIER = ValueKind(optional(values.identifier))
TEXT = ValueKind(optional(values.text), is_long=True)
LINE = ValueKind(optional(values.line_number), int)
FLAG = ValueKind(values.yes_or_no, bool, False, nullable=False)

# In the order of the CSV's columns, so a new field goes last.
FIELDS = (
    PatchField("id", KEY, "Stable for good, on every installation that loads the same data.", loaded=False),
    PatchField("repository", KEY, "As owner/name.", loaded=False, searched=True),
    PatchField(
        "path",
        KEY,
        "The source file. For a patch seen only in a wheel, the path inside it.",
        loaded=False,
        searched=True,
    ),
    PatchField(
        "line", LINE, "In `commit`, or else in `release`.", curated=Curated(FormSection.SELDOM), derived=True
    ),
    PatchField("statement", TEXT, "The imported row's text, unchanged.", searched=True),
    PatchField(
        "written",
        ValueKind(_written, nullable=False, is_long=True),
        "The target as the code spells it.",
        curated=Curated(FormSection.SELDOM, "The target as the code spells it."),
        derived=True,
        searched=True,
    ),
    PatchField(
        "target",
        ValueKind(optional(values.dotted_name)),
        "The owner's canonical path plus the attribute. Null if unresolved.",
        curated=Curated(
            FormSection.WHAT,
            "A dotted name under any import path; empty if unknown. Family and component follow it.",
        ),
        derived=True,
        may_be_none=True,
        searched=True,
    ),
    PatchField(
        "library",
        IDENTIFIER,
        "The target's top-level package.",
        curated=Curated(FormSection.SELDOM),
        derived=True,
        may_be_none=True,
    ),
    PatchField(
        "family",
        IDENTIFIER,
        "The first of its `families`. Null for shared code.",
        curated=Curated(
            FormSection.WHAT,
            "The first of its families. Any other takes the place of them all; empty for none.",
        ),
        derived=True,
        may_be_none=True,
    ),
    PatchField(
        "component",
        one_of(Component),
        "The part of a model.",
        curated=Curated(FormSection.WHAT),
        derived=True,
    ),
    PatchField(
        "role",
        one_of(Role),
        "Only `patch` changes another project's behaviour.",
        curated=Curated(
            FormSection.WHAT,
            "Only a patch is counted. Own writes to the project's own class; inert never runs.",
        ),
        derived=True,
    ),
    PatchField(
        "scope",
        one_of(Scope),
        "A module or class, or one model object.",
        curated=Curated(FormSection.SELDOM),
        derived=True,
    ),
    PatchField(
        "replacement",
        TEXT,
        "What is written there.",
        curated=Curated(FormSection.SELDOM),
        derived=True,
        may_be_none=True,
        searched=True,
    ),
    PatchField("replacement_cut", FLAG, "The listed row ends before the replacement does."),
    PatchField(
        "evidence", one_of(Evidence, Evidence.LISTED.value), "Read from source, or only imported from a list."
    ),
    PatchField(
        "state",
        one_of(State, State.CURRENT.value),
        "Whether the newest scan that could hold the file found it.",
        curated=Curated(FormSection.SELDOM),
        derived=True,
    ),
    PatchField(
        "source_url",
        ValueKind(optional(values.web_address), nullable=False),
        "A link to the line, or failing that to the file or the repository.",
    ),
    PatchField("commit", NAME, "The commit that its line and facts were read in, if it is one."),
    PatchField("release", NAME, "Otherwise the release that they were read in."),
    PatchField(
        "upstream", one_of(Upstream), "The target's status in the newest indexed release.", loaded=False
    ),
    PatchField("upstream_since", NAME, "The release that removed the target.", loaded=False),
    PatchField(
        "verified",
        FLAG,
        "A curator has checked it.",
        curated=Curated(FormSection.REVIEW, "You have checked it. That takes it off the desk."),
    ),
    PatchField(
        "hidden",
        FLAG,
        "A curator has taken it out of sight.",
        curated=Curated(FormSection.REVIEW, "In no public page, count or export."),
        public=False,
    ),
    PatchField("note", TEXT, "A curator's note.", curated=Curated(FormSection.READERS), searched=True),
    PatchField(
        "reason",
        TEXT,
        "Why the project patches this.",
        curated=Curated(FormSection.READERS, "Why the project patches this."),
    ),
    PatchField(
        "upstream_url",
        ValueKind(optional(values.short_web_address)),
        "An upstream issue or pull request.",
        curated=Curated(FormSection.READERS, label="Upstream issue or pull request"),
    ),
    PatchField(
        "unneeded_since",
        NAME,
        "The release since which it is no longer needed.",
        curated=Curated(FormSection.READERS, "For instance: transformers 4.52.0", "No longer needed since"),
    ),
    PatchField(
        "architectures",
        names(values.architecture_name),
        "Architectures that a curator linked it to.",
        storage=Storage.LINKS,
        curated=Curated(
            FormSection.WHAT, "The patch counts for these too, whatever its family.", "Linked architectures"
        ),
    ),
    PatchField(
        "import_path",
        TEXT,
        "The target under the path that the code uses.",
        storage=Storage.DETAIL,
        searched=True,
    ),
    PatchField(
        "function",
        TEXT,
        "The function that applies it. Null if it runs on import, or is only listed.",
        storage=Storage.DETAIL,
        searched=True,
    ),
    PatchField("idiom", NAME, "How the write is made, such as `assignment`.", storage=Storage.DETAIL),
    PatchField(
        "conditions",
        ValueKind(values.conditions, list, [], nullable=False, item_type=dict),
        "What must hold for it to run; each has a `kind` and a `text`.",
        storage=Storage.DETAIL,
    ),
    PatchField("undone", FLAG, "The same file puts the original back.", storage=Storage.DETAIL),
    PatchField("replacement_path", NAME, "The file that defines the replacement.", storage=Storage.DETAIL),
    PatchField("replacement_line", LINE, "Its line there.", storage=Storage.DETAIL),
    PatchField(
        "replacement_params",
        # Empty text is a value here: a function without parameters.
        ValueKind(lambda value: None if value is None else values.text(value)),
        "Its parameters; `=` marks one with a default.",
        storage=Storage.DETAIL,
        may_be_none=True,
    ),
    PatchField(
        "families",
        names(values.identifier),
        "Every family that it is aimed at. They may be known where its target is not.",
        curated=Curated(FormSection.WHAT, "All that it is aimed at, separated by commas.", after="family"),
        derived=True,
        searched=True,
    ),
    PatchField(
        "feature",
        ValueKind(optional(values.feature_id)),
        "The id of the feature that it belongs to, or null.",
        curated=Curated(
            FormSection.WHAT, "One of its project's features. Purpose, trigger and switches follow it."
        ),
        derived=True,
    ),
    PatchField("purpose", one_of(Purpose, nullable=True), "What its feature is for. Null if not known."),
    PatchField(
        "hardware",
        one_of(Hardware, nullable=True),
        "The only hardware on which it applies. Null if no such limit is known.",
    ),
    PatchField("trigger", one_of(Trigger, nullable=True), "What makes it run. Null if not known."),
    PatchField(
        "switches", names(values.text), "The names that a user types to turn it on or off.", searched=True
    ),
    PatchField(
        "entry_points",
        ValueKind(lambda value: list_of(values.text)(value) or None, list),
        "The public functions that lead to it. Null if none is known.",
        storage=Storage.DETAIL,
    ),
    PatchField(
        "options",
        ValueKind(lambda value: values.objects(value, _option) or None, list, item_type=dict),
        "The options that lead to it, each with a `name`, a `kind` and a `default`. Null if none is known.",
        storage=Storage.DETAIL,
    ),
    PatchField(
        "area",
        one_of(Area, nullable=True),
        "Where it lies, if that is known to be outside the library proper.",
        storage=Storage.DETAIL,
    ),
    PatchField(
        "replacement_binding",
        one_of(ReplacementBinding, nullable=True),
        "How the replacement receives the object that it is called on.",
        storage=Storage.SIGHTING,
        public=False,
    ),
)


def stored_in(storage: Storage) -> list[PatchField]:
    """Return the fields that are kept in one way."""
    return [field for field in FIELDS if field.storage is storage]
