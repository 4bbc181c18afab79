"""Looking up names, attributes and items."""

import builtins
import re
from dataclasses import replace
from functools import lru_cache

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import ReplacementBinding
from catalog.scanner import limits
from catalog.scanner.code.spelling import is_class_name, is_dotted, is_name_like
from catalog.scanner.evaluation.model_tests import equals_one_of
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.values import (
    HOLE,
    MINOR,
    NONE,
    UNKNOWN,
    Choice,
    Class,
    Const,
    Function,
    Imported,
    InstalledVersion,
    Instance,
    Module,
    Names,
    NameScope,
    ParameterUse,
    Ref,
    Table,
    TableEntry,
    Test,
    Unknown,
    Value,
    When,
    choice,
    is_data,
    origin,
    pattern_of,
    text_of,
)
from catalog.upstream.bindings import EACH

_BUILTINS = {
    name: Ref(f"builtins.{name}", name) for name in dir(builtins) if callable(getattr(builtins, name))
}
_MOST_HEIRS = 20
_SETTING = re.compile(r"(cfg|config|args|options|settings)\.|(^|\.)_*(\$|use_|enable_|disable_)[^.]*$")
_SAME_OBJECT = ("__func__", "__wrapped__")
_VERSION_TEXTS = ("version", "base_version", "public")
# The attributes of a version that hold its numbers, and how many of them.
_VERSION_WIDTHS = {"release": 0, "parsed_version": 0, "major": 1, "minor": MINOR}
_TYPE_CHECKING = ("typing.TYPE_CHECKING", "typing_extensions.TYPE_CHECKING")


def look_up(frame: Frame, name: str) -> Value:
    """Return what a variable stands for, searching the scopes as Python does."""
    scope = frame.scope
    while (value := scope.names.get(name)) is None:
        if scope.parent is None:
            return _BUILTINS.get(name) or _implicit(frame, scope, name) or Unknown(name)
        scope = scope.parent
    if type(value) is Imported:
        return forced(frame, value)
    return _as_global(frame, scope, name, value) if scope.parent is None and frame.function else value


def forced(frame: Frame, value: Value) -> Value:
    """Return the value behind a name imported from the project, loading its module.

    Others stay as they are.
    """
    if type(value) is not Imported:
        return value
    return _in_module(frame, value.stem, value.name) or Unknown(value.name, maker="own")


def outside(dotted: str, spelled: str) -> Value:
    """Return the value of a dotted name outside the project."""
    if dotted in _TYPE_CHECKING:
        return Test(Condition(Kind.TYPE_CHECKING))
    if dotted.endswith("__version__") and dotted.count(".") in (1, 2):
        # torch's is a subclass of `str` that compares as a version.
        return InstalledVersion(dotted.partition(".")[0], is_parsed=dotted == "torch.__version__")
    return Ref(dotted, spelled) if len(dotted) < limits.NAME_LENGTH else UNKNOWN


def attribute(frame: Frame, base: Value, name: str) -> Value:
    """Return what `base.name` stands for."""
    match base:
        case Unknown():
            # Whichever module it is, its `torch` is torch.
            is_library = base.shared and name in frame.machine.knowledge.libraries
            return Ref(name, f"{base.name}.{name}".lstrip(".")) if is_library else _of_unknown(base, name)
        case Ref():
            return _of_outside(frame, base, name)
        case Choice():
            known = [(when, each) for when, each in base.options if each is not NONE]
            return choice([(when, attribute(frame, each, name)) for when, each in known])
        case Module():
            return _in_module(frame, base.stem, name) or Unknown(name)
        case Instance():
            return _unwrapped(_of_instance(frame, base, name))
        case Class():
            return _unwrapped(_of_class(frame, base, name))
        case InstalledVersion() if name in _VERSION_TEXTS:
            return InstalledVersion(base.library, base.width)
        case InstalledVersion() if name in _VERSION_WIDTHS:
            return InstalledVersion(base.library, _VERSION_WIDTHS[name] or base.width, is_parsed=True)
        case Function() if name in _SAME_OBJECT:
            return replace(base, binding=ReplacementBinding.FUNCTION, receiver=None)
        case Function() if name == "__name__":
            return Const(base.name.rpartition(".")[2], base.place, loose=True)
    return UNKNOWN


def item(frame: Frame, base: Value, key: Value) -> Value:
    """Return what `base[key]` stands for."""
    if isinstance(base, Choice):
        return choice((when, item(frame, each, key)) for when, each in base.options if each is not NONE)
    if isinstance(key, Choice) and not isinstance(base, Unknown):
        return choice((when, item(frame, base, each)) for when, each in key.options)
    match base:
        case Table():
            return _in_table(frame, base, key)
        case Ref(dotted="sys.modules"):
            return module_named(frame, key)
        case Ref() if base.dotted.endswith(".__dict__") and is_dotted(pattern_of(key)):
            return Ref(base.dotted.removesuffix("__dict__") + pattern_of(key))
        case Ref() if frame.machine.knowledge.covers(base.dotted):
            return outside(f"{base.dotted}[{key_name(key)}]", "")
        case Module() if name := text_of(key):
            return attribute(frame, base, name)
        case InstalledVersion() if key in (Const(0), Const(1)):
            return InstalledVersion(base.library, 1 if key == Const(0) else MINOR, base.is_parsed)
        case Unknown():
            name = f"{base.name}.{key.value}" if base.name and isinstance(key, Const) else base.name
            found = Unknown(name[:200], base.given, base.shared, base.about, base.inspected)
            found.holder, found.step = base, text_of(key) or EACH
            return found
    return UNKNOWN


def key_name(key: Value) -> str:
    """Return a registry's key as it stands in a target."""
    if isinstance(key, Const) and is_name_like(str(key.value)):
        return str(key.value)
    if isinstance(key, Class):
        return key.node.name
    return key.dotted.rpartition(".")[2] if isinstance(key, Ref) and "[" not in key.dotted else "*"


def definitions(names: Names) -> Table:
    """Return a table of the functions and classes among these names, each keyed at its definition."""
    entries = []
    for name, value in names.items():
        if isinstance(value, Function | Class):
            entries.append(TableEntry(value, Const(name, value.place)))
    return Table(entries[: limits.TABLE_ENTRIES], keyed=True, complete=False)


def module_named(frame: Frame, name: Value, package: Value | None = None) -> Value:
    """Return the module that `import_module` or `sys.modules` gives for a name."""
    if isinstance(name, Choice):
        return choice((when, module_named(frame, each, package)) for when, each in name.options)
    frame.machine.helpers.note(name, ParameterUse.NAME)
    text, project = pattern_of(name), frame.machine.project
    dotted = text.lstrip(".")
    if dotted != text and frame.machine.knowledge.covers(pattern_of(package)):
        text = dotted = f"{pattern_of(package)}.{dotted}"
    top = dotted.partition(".")[0]
    if HOLE in text:
        is_own = dotted != text or (HOLE not in top and project.find(top, 0, frame.path) is not None)
        is_other = (
            top.isidentifier() and not frame.machine.knowledge.covers(top) and top != "transformers_modules"
        )
        return Unknown(given=origin(name), shared=not is_own and not is_other)
    stem = project.find(dotted, len(text) - len(dotted), frame.path)
    if stem is not None:
        return Module(stem)
    return Ref(text, text) if is_dotted(text) else UNKNOWN


def dotted_object(frame: Frame, dotted: str) -> Value:
    """Return what an absolute dotted name stands for, inside the project or out."""
    module = dotted
    names: list[str] = []
    while module and frame.machine.project.find(module, 0, frame.path) is None:
        module, _, last = module.rpartition(".")
        names.insert(0, last)
    if not module:
        return Ref(dotted, dotted)
    found = module_named(frame, Const(module))
    for name in names:
        found = attribute(frame, found, name)
    return found


def selects(frame: Frame, subject: Value, keys: list[Value]) -> Condition | None:
    """Return the condition that a model's type, or a switch, equals one of these constants."""
    if is_model := equals_one_of(frame, subject, keys):
        return is_model
    name = subject.name if isinstance(subject, Unknown) else ""
    if not name or not keys or not all(isinstance(key, Const) for key in keys):
        return None
    if not (is_switch(subject) or name.endswith("model_type")) or not all(
        is_name_like(pattern_of(key)) for key in keys
    ):
        return None
    terms = tuple(Condition(Kind.OPTION, name.removeprefix("self."), "==", pattern_of(key)) for key in keys)
    return terms[0] if len(terms) == 1 else Condition(Kind.ANY, terms=terms)


def is_switch(value: Value) -> bool:
    """Whether a value is an argument, a setting or an environment variable."""
    if not isinstance(value, Unknown) or not value.name or value.maker or value.about or value.shared:
        return False
    is_argument = value.given is not None and "." not in value.name
    return (is_argument or _is_setting(value.name)) and is_name_like(value.name)


@lru_cache(maxsize=4096)
def _is_setting(name: str) -> bool:
    return bool(_SETTING.search(name.lower()))


def _implicit(frame: Frame, scope: NameScope, name: str) -> Value | None:
    """Return a name that a module has without binding it: `__name__`, or one from a star import."""
    if name == "__name__":
        return Const(
            frame.machine.project.dotted(scope.path.removesuffix(".py").removesuffix("/__init__")), loose=True
        )
    for star in reversed(scope.stars):
        if isinstance(star, Module) and (found := _in_module(frame, star.stem, name)):
            return found
        if isinstance(star, Ref) and frame.machine.knowledge.symbol(f"{star.dotted}.{name}").exists:
            return Ref(f"{star.dotted}.{name}", name)
    return None


def _as_global(frame: Frame, scope: NameScope, name: str, value: Value) -> Value:
    """Return a module's variable as other code sees it, by which time a flag may have changed."""
    if type(value) is Const and (value.value is None or isinstance(value.value, bool)):
        return Unknown(name, maker="flag")
    if name in frame.machine.project.outlines[scope.path].rebound and not isinstance(value, Function | Class):
        return choice([((), value), ((), Unknown(name, maker="flag"))])
    return value


def _in_module(frame: Frame, stem: str, name: str) -> Value | None:
    """Return a name or a sub-module of one of the project's modules, which is loaded for that."""
    machine = frame.machine
    child = machine.project.child(stem, name)
    # Star imports and re-exports can run in circles.
    if (stem, name) in machine.resolving or (scope := machine.load(machine.project.file_of(stem))) is None:
        return None if child is None else Module(child)
    machine.tick(frame)
    machine.resolving.add((stem, name))
    try:
        value = scope.names.get(name)
        if value is not None:
            value = _as_global(frame, scope, name, forced(frame, value))
            # Loading `acme.transformers` rebinds the name that `import transformers` set in `acme`.
            return (
                Module(child) if child is not None and type(value) is Ref and value.dotted == name else value
            )
        return Module(child) if child is not None else _implicit(frame, scope, name)
    finally:
        machine.resolving.discard((stem, name))


def _of_unknown(base: Unknown, name: str) -> Value:
    if name in _SAME_OBJECT:
        return base
    shared = name == "__class__" or (base.shared and (is_class_name(name) or not name.startswith("_")))
    inspected = base.inspected or (bool(base.about) and name == "__code__")
    # A field of a table's row still comes from the caller; a model's part does not.
    given = base.given if name in ("__dict__", "__name__") or base.maker == "element" else None
    found = Unknown(f"{base.name}.{name}"[:200] if base.name else name, given, shared, base.about, inspected)
    found.holder, found.step = base, name
    return found


def _of_outside(frame: Frame, base: Ref, name: str) -> Value:
    if not name.startswith("__"):
        return outside(f"{base.dotted}.{name}", f"{base.spelled or base.dotted}.{name}")
    if name in _SAME_OBJECT:
        return base
    if name in ("__name__", "__qualname__"):
        last = base.dotted.rpartition(".")[2]
        is_short = is_class_name(last) or frame.machine.knowledge.symbol(base.dotted).kind == "function"
        return Const(last if is_short else base.dotted, loose=True)
    if name == "__code__":
        return Unknown(about=base.dotted, inspected=True)
    if name in ("__module__", "__globals__"):
        module = frame.machine.knowledge.canonical(base.dotted).rpartition(".")[0]
        if is_class_name(module.rpartition(".")[2]):
            module = module.rpartition(".")[0]
        return Const(module, loose=True) if name == "__module__" else Ref(f"{module}.__dict__")
    return outside(f"{base.dotted}.{name}", f"{base.spelled or base.dotted}.{name}")


def _unwrapped(value: Value) -> Value:
    """Return a static method as the plain function that reading it through its class gives."""
    if type(value) is Function and value.binding is ReplacementBinding.STATIC and value.keywords is None:
        return replace(value, binding=ReplacementBinding.FUNCTION, owner=None)
    return value


def _of_class(frame: Frame, base: Class, name: str) -> Value:
    found = base.declared(name)
    if type(found) is Function and found.binding is ReplacementBinding.CLASSMETHOD:
        return found.bound_to(base)
    if type(found) is Const and not isinstance(found.value, str):
        return Unknown(name, maker="flag")
    if found is None and name == "__name__":
        return Const(base.node.name, loose=True)
    if found is None and name == "__dict__":
        return definitions(base.names)
    if found is None and name == "__bases__":
        return Table.of(base.bases)
    return Unknown(f"{base.node.name}.{name}") if found is None else forced(frame, found)


def _of_instance(frame: Frame, base: Instance, name: str) -> Value:
    if name in base.names and not base.generic:
        return base.names[name]
    if base.of is None or name == "__class__":
        return base.of or UNKNOWN
    unknown = Unknown(f"self.{name}")
    declared = base.of.declared(name) and _of_class(frame, base.of, name)
    if type(declared) is Function:
        bound = declared.bound_to(base) if declared.binding is ReplacementBinding.FUNCTION else declared
        return unknown if declared.is_property else bound
    heirs = base.of.heirs[:_MOST_HEIRS] if base.generic else []
    found = [each.assigned[name] for each in base.of.lineage + heirs if name in each.assigned]
    for heir in heirs:
        if name in heir.names and not _may_shadow(heir, name):
            override = forced(frame, heir.names[name])
            if not is_data([override]) and not isinstance(override, Function):
                found.append(override)
    if not found and not isinstance(declared, (Const, Unknown)):
        return declared or unknown
    # Code out of sight may have given the object a value of its own.
    return choice(((), value) for value in [*found, *filter(None, [declared]), unknown])


def _may_shadow(kind: Class, name: str) -> bool:
    """Whether a base out of sight may give each object its own value, as a model's base does `config`."""
    bases = [base.dotted for each in kind.lineage for base in each.bases if isinstance(base, Ref)]
    is_foreign = any(not base.startswith(("abc.", "builtins.", "typing.")) for base in bases)
    return is_foreign and not name.lower().endswith(("cls", "class", "module"))


def _in_table(frame: Frame, table: Table, key: Value) -> Value:
    frame.machine.tick(frame, len(table.entries) // 20)
    if not table.keyed:
        if isinstance(key, Const) and isinstance(key.value, int) and table.complete:
            return (
                table.entries[key.value].value
                if -len(table.entries) <= key.value < len(table.entries)
                else UNKNOWN
            )
        return choice((entry.when, entry.value) for entry in table.entries)
    if isinstance(key, Const | Ref | Class):
        exact = [entry for entry in table.entries if entry.key == key]
        vague = [entry for entry in table.entries if not isinstance(entry.key, Const | Ref | Class)]
        return choice((entry.when, entry.value) for entry in exact or vague)
    return choice((_chosen(frame, key, entry.key) + entry.when, entry.value) for entry in table.entries)


def _chosen(frame: Frame, subject: Value, key: Value | None) -> When:
    """Return the condition under which an unknown key picks this entry, if it can be told."""
    condition = selects(frame, subject, [key] if key else [])
    return (condition,) if condition else ()
