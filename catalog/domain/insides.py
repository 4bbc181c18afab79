"""What a project's patching code and replacements ask of upstream, line by line."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from catalog.domain.conditions import Condition, decode_conditions

Json = dict[str, Any]

# A route leads to an upstream object. It starts at a dotted name or at `self`, the patched object. Each
# step is `.attribute`, `[]` for an item, or `()` for a call's result: `self.model.layers[].mlp()`.
SELF = "self"
ITEM = "[]"
RESULT = "()"
# Code that reads one of these takes its object for a tensor.
OF_TENSORS = frozenset(
    {"shape", "dtype", "device", "to", "view", "reshape", "transpose", "contiguous", "float", "size", "numel"}
    | {"unsqueeze", "squeeze", "type", "permute", "split", "chunk", "sum", "mean", "detach", "clone", "data"}
)


class Action(StrEnum):
    """What a use does at the end of its route."""

    READ = "read"  # it reads the route's last attribute
    CALL = "call"  # it calls what the route leads to
    UNPACK = "unpack"  # it unpacks that into several names
    RETURN = "return"  # the replacement returns a tuple
    REFUSE = "refuse"  # it raises because of a version test, which is among its conditions


class Use(NamedTuple):
    """What one line of a routine asks of upstream: a read, a call or an unpacking at the end of a route.

    It is a tuple, since a large package has thousands.
    """

    action: Action
    path: str
    line: int
    route: str = ""
    conditions: tuple[Condition, ...] = ()
    """An option among them is one that does not hold by default, unless it compares a parameter with None."""
    values: int | None = None
    """How many positional arguments, unpacked names or returned values. None where a `*` hides that."""
    keywords: tuple[str, ...] = ()
    open_ended: bool = False
    """A call may pass further keywords, or an unpacking takes any further values."""
    own_name: str = ""
    """The project's own name through which the line reaches the route: a subclass, or a guarded import."""
    is_saved: bool = False
    """A call is of a variable, which still holds the original after a patch."""
    ahead_of: int | None = None
    """How many of the routine's next uses come only after it, where its conditions hold. None: all."""

    def to_json(self, path: str) -> Json:
        """Return its fields, less those at their default, and less the path if that is the routine's."""
        defaults = self._field_defaults | {"path": path}
        found = {key: value for key, value in self._asdict().items() if value != defaults.get(key)}
        found |= {"action": self.action.value} | ({"keywords": list(self.keywords)} if self.keywords else {})
        return found | _conditions_json(self.conditions)

    @classmethod
    def from_json(cls, data: Json, path: str) -> "Use":
        return cls(
            Action(data["action"]),
            data.get("path", path),
            data["line"],
            data.get("route", ""),
            decode_conditions(data.get("conditions")),
            data.get("values"),
            tuple(data.get("keywords", ())),
            data.get("open_ended", False),
            data.get("own_name", ""),
            data.get("is_saved", False),
            data.get("ahead_of"),
        )


class Load(NamedTuple):
    """A top-level import of one of the project's own files, which only tests of versions may prevent."""

    line: int
    path: str
    conditions: tuple[Condition, ...] = ()

    def to_json(self) -> list[Any]:
        return [self.line, self.path, *_conditions_json(self.conditions).values()]

    @classmethod
    def from_json(cls, data: list[Any]) -> "Load":
        return cls(data[0], data[1], decode_conditions(data[2]) if data[2:] else ())


@dataclass(frozen=True, slots=True)
class Method:
    """A method of a replacement class."""

    name: str
    path: str
    line: int
    parameters: str


@dataclass(frozen=True, slots=True, eq=False)
class Routine:
    """A replacement, a function that applies patches, or a file's top level, with the helpers it calls."""

    path: str
    line: int
    name: str | None = None
    """None for a top level."""
    is_replacement: bool = False
    """A patch whose `replacement_path` and `replacement_line` are its own puts it in place."""
    uses: tuple[Use, ...] = ()
    conditions: tuple[Condition, ...] = ()
    """Those under which the project calls or imports it."""
    delegates: bool = False
    """It seems to call what it replaces."""
    methods: tuple[Method, ...] = ()
    serves: tuple[tuple[str, str], ...] = ()
    """The file and name of each patching function that it calls, or that calls it."""
    receivers: tuple[str, ...] = ()
    """For patches without a target: in each family, the only class with all that it reads on `self`."""
    called_here: tuple[str, ...] = ()
    """Those of a replacement class's methods that its own code calls."""
    loads: tuple[Load, ...] = ()
    """For a top level: its imports that lead to upstream. The packages above a file are implied."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Routine) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.path, self.line))

    def to_json(self) -> Json:
        found = {
            "name": self.name,
            "is_replacement": self.is_replacement,
            "uses": [use.to_json(self.path) for use in self.uses],
            "delegates": self.delegates,
            "methods": [[each.name, each.path, each.line, each.parameters] for each in self.methods],
            "serves": list(map(list, self.serves)),
            "receivers": list(self.receivers),
            "called_here": list(self.called_here),
            "loads": [each.to_json() for each in self.loads],
        }
        given = {key: value for key, value in found.items() if value}
        return {"path": self.path, "line": self.line} | given | _conditions_json(self.conditions)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            data["path"],
            data["line"],
            data.get("name"),
            data.get("is_replacement", False),
            tuple(Use.from_json(each, data["path"]) for each in data.get("uses", ())),
            decode_conditions(data.get("conditions")),
            data.get("delegates", False),
            tuple(Method(*each) for each in data.get("methods", ())),
            tuple((path, name) for path, name in data.get("serves", ())),
            tuple(data.get("receivers", ())),
            tuple(data.get("called_here", ())),
            tuple(map(Load.from_json, data.get("loads", ()))),
        )


def _conditions_json(conditions: tuple[Condition, ...]) -> Json:
    return {"conditions": [each.to_json(with_text=False) for each in conditions]} if conditions else {}
