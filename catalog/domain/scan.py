"""What one scan of a project found. The JSON holds no clock, no local path and no source text."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self

from catalog.domain.conditions import Condition, decode_conditions
from catalog.domain.insides import Routine
from catalog.domain.vocabulary import (
    Area,
    Component,
    Evidence,
    Hardware,
    OptionKind,
    Role,
    Scope,
    SnapshotKind,
    Trigger,
)

Json = dict[str, Any]

# The reasons for which a path is left out on purpose.
LINK = "a symbolic link, which is not followed"
SUBMODULE = "a git submodule, whose files are in another repository"


class ReplacementBinding(StrEnum):
    """How a replacement receives the object or class that it is called on."""

    FUNCTION = "function"  # on a class, its first parameter is the instance
    CLASS = "class"  # the parameters are those of `__init__`, with `self`
    CLASSMETHOD = "classmethod"  # its first parameter is the class
    BOUND = "bound"  # its first parameter is the one object that `MethodType` or `__get__` tied it to
    STATIC = "static"  # it receives neither: a staticmethod, a partial, or a method that is already bound


class Part(StrEnum):
    """What a file has to do with the project's patches."""

    PATCHING = "patching"  # it holds a patch
    REPLACEMENT = "replacement"  # it defines a replacement
    SUPPORT = "support"  # loading one of those two loads it


@dataclass(frozen=True, slots=True)
class SourceInfo:
    """What was scanned: its kind, its commit or version, and what it declares."""

    kind: SnapshotKind
    ref: str | None = None
    distribution: str | None = None
    version: str | None = None
    date: str | None = None
    packages: tuple[str, ...] = ()
    requires: dict[str, str] = field(default_factory=dict)
    """The declared ranges. A scan keeps here those of the indexed libraries, by their import names."""
    other_requires: dict[str, str] = field(default_factory=dict)
    """A scan's ranges of all other packages."""

    def to_json(self) -> Json:
        found = {each.name: _plain(getattr(self, each.name)) for each in fields(self)}
        if found.pop("other_requires"):
            found["other_requires"] = dict(sorted(self.other_requires.items()))
        return found | {"requires": dict(sorted(self.requires.items()))}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        typed: Json = {"kind": SnapshotKind(data["kind"]), "packages": tuple(data.get("packages") or ())}
        return cls(**_known(cls, data) | typed)


@dataclass(frozen=True, slots=True)
class Option:
    """Something that a user sets, and that decides whether a patch applies."""

    name: str
    kind: OptionKind
    default: str | None = None
    """As Python spells it, where the source tells."""

    def to_json(self) -> Json:
        return {"name": self.name, "kind": self.kind.value, "default": self.default}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(data["name"], OptionKind(data["kind"]), data.get("default"))


@dataclass(frozen=True, slots=True)
class ScannedPatch:
    """One write as a scan found it. In the catalog it becomes a sighting."""

    path: str
    line: int
    written: str
    target: str | None = None
    library: str | None = None
    family: str | None = None
    component: Component = Component.OTHER
    role: Role = Role.PATCH
    scope: Scope = Scope.PROCESS
    replacement: str | None = None
    import_path: str | None = None
    """The target under the path that the code really uses."""
    function: str | None = None
    """The function that applies it, as `Class.method` or `outer.inner`. None: it runs on import."""
    replacement_path: str | None = None
    replacement_line: int | None = None
    replacement_params: str | None = None
    undone: bool = False
    """The same file puts the original back."""
    conditions: tuple[Condition, ...] = ()
    """All of them must hold for the write to happen."""
    idiom: str = "assignment"
    attribute: str | None = None
    """The name written to, given where there is no target."""
    replacement_binding: ReplacementBinding | None = None
    temporary: bool = False
    """The call that applies it also undoes it, as a context manager does."""
    reads_original: bool = False
    """The code reads the target first, so a missing target raises instead of being created."""
    replacement_name: str | None = None
    """The replacement's name at its definition, as `Class.method` or `outer.inner`."""
    used_here: bool = False
    """The project itself calls this method on `self`, in the patch's file or the replacement's."""
    families: tuple[str, ...] = ()
    """Every family that it is aimed at. `family` is the first."""
    hardware: Hardware | None = None
    trigger: Trigger | None = None
    """None where the source does not tell."""
    entry_points: tuple[str, ...] = ()
    """The nearest functions and classes on the way to it that the package offers to its users."""
    options: tuple[Option, ...] = ()
    area: Area | None = None

    def __post_init__(self) -> None:
        # Either field may be given alone, and scans of 1.0.0 have only `family`.
        families = tuple(self.families) or ((self.family,) if self.family else ())
        object.__setattr__(self, "families", families)
        object.__setattr__(self, "family", families[0] if families else None)

    def to_json(self) -> Json:
        return _compact(self, keep=_PATCH_FIELDS) | {"statement": None, "evidence": Evidence.SCANNED.value}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        typed: Json = {key: word(data[key]) for key, word in _WORDS.items() if data.get(key)}
        typed["entry_points"] = tuple(data.get("entry_points") or ())
        typed["options"] = tuple(map(Option.from_json, data.get("options") or ()))
        return cls(**_known(cls, data) | typed | _conditions(data))


_WORDS = {
    "component": Component,
    "role": Role,
    "scope": Scope,
    "replacement_binding": ReplacementBinding,
    "hardware": Hardware,
    "trigger": Trigger,
    "area": Area,
}
_PATCH_FIELDS = frozenset(
    {"target", "library", "family", "component", "role", "scope", "replacement", "import_path", "function"}
    | {"replacement_path", "replacement_line", "replacement_params", "undone", "conditions", "idiom"}
    | {"families", "hardware"}
)


@dataclass(frozen=True, slots=True)
class ScannedImport:
    """A name that the project imports from an indexed library."""

    path: str
    line: int
    name: str
    function: str | None = None
    conditions: tuple[Condition, ...] = ()
    part: Part | None = None
    loaded_by: tuple[str, ...] = ()
    """For an import at the top level: other patching files whose mere import runs it, the busiest three."""
    own_name: str | None = None
    """The project's own name that the line imports, which is bound only if `name` could be imported."""
    is_eager: bool = False
    """The project's top package, or a module that has nothing to do with patches, loads it in any case."""

    def to_json(self) -> Json:
        return _compact(self)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        part = Part(data["part"]) if data.get("part") else None
        typed: Json = {"part": part, "loaded_by": tuple(data.get("loaded_by", ()))}
        return cls(**_known(cls, data) | typed | _conditions(data))


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    """A file that could not be read, or not to its end, or a path that is left out on purpose."""

    path: str
    reason: str

    @property
    def is_unreadable(self) -> bool:
        """Whether it holds code of the project that was not read. A link or a submodule holds none."""
        return self.reason not in (LINK, SUBMODULE)


@dataclass(frozen=True, slots=True, order=True)
class Unread:
    """An idiom that was seen but left out: `kind` is "policy" or "exec"."""

    path: str
    line: int
    kind: str


@dataclass(frozen=True, slots=True)
class Scan:
    """All that the scanner found in one commit, release, folder or file."""

    source: SourceInfo
    patches: tuple[ScannedPatch, ...] = ()
    imports: tuple[ScannedImport, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unread: tuple[Unread, ...] = ()
    new_families: tuple[str, ...] = ()
    """The model types among its patches' families that no fixture knows."""
    scanner: int = 1
    """The edition of the scanner's rules. What two editions found differs even where the source does not."""
    routines: tuple[Routine, ...] = ()

    def to_json(self) -> Json:
        return {
            "source": self.source.to_json(),
            "patches": [patch.to_json() for patch in self.patches],
            "imports": [name.to_json() for name in self.imports],
            "skipped": [_compact(file) for file in self.skipped],
            "unread": [_compact(site) for site in self.unread],
            "new_families": list(self.new_families),
            "scanner": self.scanner,
            "routines": [routine.to_json() for routine in self.routines],
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Read what `to_json` wrote. Keys of later or other writers are passed over."""
        return cls(
            SourceInfo.from_json(data["source"]),
            tuple(map(ScannedPatch.from_json, data.get("patches", ()))),
            tuple(map(ScannedImport.from_json, data.get("imports", ()))),
            tuple(Skipped(**_known(Skipped, file)) for file in data.get("skipped", ())),
            tuple(Unread(**_known(Unread, site)) for site in data.get("unread", ())),
            tuple(data.get("new_families", ())),
            data.get("scanner", 1),
            tuple(map(Routine.from_json, data.get("routines", ()))),
        )


def _compact(record: Any, keep: frozenset[str] = frozenset()) -> Json:
    """Return a record's fields, less the optional ones that are at their default."""
    return {
        name: _plain(value)
        for name, each in record.__dataclass_fields__.items()
        if (value := getattr(record, name)) != each.default or name in keep
    }


def _plain(value: object) -> object:
    """Return a field's value as JSON holds it."""
    if isinstance(value, tuple):
        return [item.to_json() if isinstance(item, Condition | Option) else item for item in value]
    return value.value if isinstance(value, StrEnum) else value


def _known(record: Any, data: Json) -> Json:
    """Return the items of `data` that are fields of the record's class."""
    return {name: value for name, value in data.items() if name in record.__dataclass_fields__}


def _conditions(data: Json) -> Json:
    return {"conditions": decode_conditions(data.get("conditions"))}
