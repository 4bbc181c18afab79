"""The functions of Python and its standard library whose results a scan can work out."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace

from catalog.domain.conditions import ALWAYS, NEVER, Condition, Kind, all_of, any_of, negate
from catalog.domain.scan import ReplacementBinding
from catalog.scanner import limits
from catalog.scanner.code.spelling import is_dotted, spell_default
from catalog.scanner.evaluation import tables
from catalog.scanner.evaluation.model_tests import class_test, holds_part
from catalog.scanner.evaluation.names import attribute, definitions, dotted_object, module_named
from catalog.scanner.evaluation.truth import exists, truth
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.guards import SILENT, bounded
from catalog.scanner.state.values import (
    NONE,
    UNKNOWN,
    Bound,
    Choice,
    Class,
    Const,
    Function,
    InstalledVersion,
    Instance,
    Module,
    Ref,
    Table,
    TableEntry,
    Test,
    Text,
    Unknown,
    Value,
    choice,
    contents,
    options,
    origin,
    pattern_of,
    text_of,
)

Intrinsic = Callable[[Frame, Call, Value], Value]
INTRINSICS: dict[str, Intrinsic] = {}


def _handles(*names: str) -> Callable[[Intrinsic], Intrinsic]:
    """Register a function that takes the call and its first argument. A bare name is a built-in."""

    def register(function: Intrinsic) -> Intrinsic:
        INTRINSICS.update({name if "." in name else f"builtins.{name}": function for name in names})
        return function

    return register


@_handles("getattr", "inspect.getattr_static")
def _getattr(frame: Frame, call: Call, owner: Value) -> Value:
    default = call.argument(2)
    return choice(
        (when + also, member(frame, each, name, default))
        for when, each in options(owner)[:64]
        for also, name in options(call.argument(1) or UNKNOWN)[:64]
    )


def member(frame: Frame, owner: Value, key: Value, default: Value | None) -> Value:
    """Return the result of `getattr(owner, key, default)`."""
    name = text_of(key)
    if owner is NONE:
        return default or UNKNOWN
    if name is None or not name.isidentifier():
        is_upstream = isinstance(owner, Ref) and frame.machine.knowledge.covers(owner.dotted)
        shared = is_upstream or (isinstance(owner, Unknown) and owner.shared)
        return Unknown(given=origin(owner, key), shared=shared, maker="getattr", parts=(owner, key))
    found = attribute(frame, owner, name)
    if default is None:
        note_read(frame, found)
    if default is None or not isinstance(found, Ref):
        return found
    present = exists(frame, owner, key)
    return choice([((present,), found), ((negate(present),), default)])


def at_path(frame: Frame, owner: Value, path: Value) -> Value:
    """Return what `attrgetter(path)(owner)` gives."""
    found = []
    for when, each in options(path)[:64]:
        names = [Const(name) for name in text.split(".")] if (text := text_of(each)) else [each]
        found.append((when, _walk(frame, owner, names)))
    return choice(found)


def _walk(frame: Frame, owner: Value, names: Sequence[Value]) -> Value:
    for name in names:
        owner = member(frame, owner, name, None)
    return owner


def note_read(frame: Frame, value: Value) -> None:
    """Record that the code reads these upstream names, and so raises if one is missing."""
    for _, each in options(value):
        if isinstance(each, Ref) and frame.machine.knowledge.covers(each.dotted):
            frame.run.reads.add(each.dotted)
            frame.run.needs.append(each.dotted)


@_handles("hasattr")
def _hasattr(frame: Frame, call: Call, owner: Value) -> Value:
    return Test(exists(frame, owner, call.argument(1) or UNKNOWN))


@_handles("importlib.import_module", "sys.modules.get", "__import__", "importlib.__import__")
def _import_module(frame: Frame, call: Call, name: Value) -> Value:
    if call.name == "__import__" and call.argument(3, "fromlist") is None and (text := text_of(name)):
        name = Const(text.partition(".")[0])
    found = module_named(frame, name, call.argument(1, "package"))
    if call.name == "get":
        is_known = isinstance(found, Ref) and frame.machine.knowledge.covers(found.dotted)
        present = Condition(Kind.EXISTS, found.dotted) if is_known and isinstance(found, Ref) else SILENT
        return choice([((present,), found), ((negate(present),), NONE)])
    for when, each in options(found):
        with frame.assuming(when):
            frame.machine.note_import(frame, call.node, each)
    return found


@_handles("importlib.util.find_spec")
def _find_spec(frame: Frame, call: Call, name: Value) -> Value:
    dotted = pattern_of(name)
    if not is_dotted(dotted):
        return UNKNOWN
    present = Condition(Kind.EXISTS, dotted)
    return choice([((present,), Instance(None)), ((negate(present),), NONE)])


@_handles("pydoc.locate", "pkgutil.resolve_name")
def _locate(frame: Frame, call: Call, name: Value) -> Value:
    dotted = pattern_of(name).replace(":", ".")
    return dotted_object(frame, dotted) if is_dotted(dotted) else module_named(frame, name)


@_handles("inspect.getmodule")
def _getmodule(frame: Frame, call: Call, thing: Value) -> Value:
    if isinstance(thing, Function | Class | Instance):
        return Module("")
    return module_named(frame, attribute(frame, thing, "__module__"))


@_handles("sys.modules.items", "sys.modules.values", "sys.modules.copy")
def _all_modules(frame: Frame, call: Call, _: Value) -> Value:
    module = Unknown(shared=True)
    if call.name == "copy":
        return call.receiver or UNKNOWN
    return Table(
        [TableEntry(Table.of([UNKNOWN, module]) if call.name == "items" else module)], complete=False
    )


@_handles("type")
def _type(frame: Frame, call: Call, thing: Value) -> Value:
    return attribute(frame, thing, "__class__") if len(call.arguments) == 1 else Instance(None)


@_handles("vars")
def _vars(frame: Frame, call: Call, thing: Value) -> Value:
    return thing if isinstance(thing, Module) else attribute(frame, thing, "__dict__")


@_handles("dir", "inspect.getmembers")
def _members(frame: Frame, call: Call, thing: Value) -> Value:
    """Return what one of the project's classes or modules defines."""
    machine = frame.machine
    if isinstance(thing, Class):
        names = {name: value for each in reversed(thing.lineage) for name, value in each.names.items()}
    elif isinstance(thing, Module) and (scope := machine.load(machine.project.file_of(thing.stem))):
        names = scope.names
    else:
        return Unknown(maker=call.name, parts=(thing,), about=_about(frame, thing))
    table = definitions(names)
    return tables.method(frame, table, replace(call, name="keys" if call.name == "dir" else "items"))


def _about(frame: Frame, thing: Value) -> str:
    """Return the upstream name that a value is, or was computed from."""
    if isinstance(thing, Ref) and frame.machine.knowledge.is_model_code(thing.dotted):
        return thing.dotted
    return thing.about if isinstance(thing, Unknown) else ""


@_handles("functools.reduce")
def _reduce(frame: Frame, call: Call, step: Value) -> Value:
    """Follow `reduce(getattr, path.split("."), module)`. Any other reduction is unknown."""
    names, found = call.argument(1), call.argument(2)
    if step != Ref("builtins.getattr") or found is None or not (isinstance(names, Table) and names.complete):
        return UNKNOWN
    return _walk(frame, found, names.values)


@_handles("super")
def _super(frame: Frame, call: Call, _: Value) -> Value:
    function = frame.function
    if not (function and function.owner and function.node.args.args):
        return UNKNOWN
    this = frame.scope.names.get(function.node.args.args[0].arg)
    base = next((each for each in function.owner.bases if isinstance(each, Class)), None)
    return Instance(base, this.names, this.generic) if base and isinstance(this, Instance) else UNKNOWN


@_handles("isinstance", "issubclass")
def _isinstance(frame: Frame, call: Call, thing: Value) -> Value:
    classes = [each for each in contents(call.argument(1) or UNKNOWN) if each is not NONE]
    if isinstance(thing, Unknown) and (is_model := class_test(frame, thing.name or "object", classes)):
        return Test(is_model)
    kinds = [each.dotted if isinstance(each, Ref) else "" for each in classes]
    if kinds == ["builtins.str"] and isinstance(thing, Const | Text | Ref | Table | Function | Class):
        is_text = isinstance(thing, Text) or text_of(thing) is not None
        return Test(ALWAYS if is_text else NEVER)
    if kinds and set(kinds) <= {"builtins.list", "builtins.tuple", "builtins.set", "builtins.dict"}:
        if isinstance(thing, Table):
            return Test(ALWAYS if thing.keyed and "builtins.dict" in kinds else SILENT)
        if isinstance(thing, Const | Ref | Function | Class):
            return Test(NEVER)
    return (
        _callable(frame, call, thing)
        if any(each is NONE for _, each in options(thing)) and isinstance(thing, Choice)
        else Test(SILENT)
    )


@_handles("re.search", "re.match")
def _search(frame: Frame, call: Call, pattern: Value) -> Value:
    """Return the test for a model's name in `re.search("llama", architecture)`.

    Other searches are unknown.
    """
    named = holds_part(frame, call.argument(1) or UNKNOWN, pattern)
    return (
        Test(named) if named else Unknown(maker=call.name, about=_about(frame, call.argument(1) or UNKNOWN))
    )


@_handles("callable", "inspect.isclass", "inspect.isfunction")
def _callable(frame: Frame, call: Call, thing: Value) -> Value:
    return Test(SILENT if isinstance(thing, Unknown) else all_of([truth(frame, thing), SILENT]))


@_handles("any", "all")
def _any_or_all(frame: Frame, call: Call, items: Value) -> Value:
    tests = [truth(frame, entry.value) for entry in tables.elements(frame, items)[:20]]
    if not tables.is_whole(items) or len(tests) == 20:
        tests.append(SILENT)
    return Test(bounded(any_of(tests) if call.name == "any" else all_of(tests)))


@_handles("bool")
def _bool(frame: Frame, call: Call, thing: Value) -> Value:
    return Test(truth(frame, thing))


@_handles(
    "str", "int", "copy.copy", "copy.deepcopy", "inspect.unwrap", "functools.update_wrapper", "torch.compile"
)
def _unchanged(frame: Frame, call: Call, thing: Value) -> Value:
    if call.name in ("str", "int"):
        if isinstance(thing, InstalledVersion) or (isinstance(thing, Const) and text_of(thing) is not None):
            return replace(thing, is_parsed=call.name == "int")
        return thing if isinstance(thing, Unknown) else UNKNOWN
    return UNKNOWN if call.name == "compile" and not isinstance(thing, Function) else thing


@_handles("typing.cast", "map")
def _cast_or_map(frame: Frame, call: Call, first: Value) -> Value:
    second = call.argument(1) or UNKNOWN
    if call.name == "cast":
        return second
    return replace(second, is_parsed=True) if isinstance(second, InstalledVersion) else UNKNOWN


@_handles("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter")
def _sequence(frame: Frame, call: Call, items: Value) -> Value:
    if not call.arguments:
        return Table([], complete=False)
    if isinstance(items, Unknown | InstalledVersion):
        return items
    entries = tables.elements(frame, items)
    if len(entries) == 1 and isinstance(entries[0].value, InstalledVersion):
        return entries[0].value
    return Table(
        entries, complete=tables.is_whole(items) and call.name in ("list", "tuple", "set", "frozenset")
    )


@_handles("filter", "next")
def _filter_or_next(frame: Frame, call: Call, first: Value) -> Value:
    if call.name == "filter":
        return Table(tables.elements(frame, call.argument(1) or UNKNOWN), complete=False)
    found = [(entry.when, entry.value) for entry in tables.elements(frame, first)]
    return choice([*found, *(((SILENT,), default) for default in call.arguments[1:])])


@_handles("dict", "collections.OrderedDict", "types.MappingProxyType")
def _dict(frame: Frame, call: Call, first: Value) -> Value:
    lines = {each.arg: each.value for each in call.node.keywords}
    named = [
        TableEntry(value, Const(name, frame.at(lines.get(name, call.node))))
        for name, value in call.keywords.items()
    ]
    if isinstance(first, Table) and not first.keyed:
        rows = [(tables.unpack(frame, entry.value, 2, None), entry.when) for entry in first.entries]
        first = Table([TableEntry(value, key, when) for (key, value), when in rows], keyed=True)
    return tables.joined(
        frame,
        [*([first] if call.arguments else []), Table(named, keyed=True, complete=bool(call.everything))],
    )


@_handles("zip", "enumerate")
def _zip(frame: Frame, call: Call, first: Value) -> Value:
    columns = [
        tables.elements(frame, each) for each in call.arguments[: 1 if call.name == "enumerate" else None]
    ]
    height = max(map(len, columns), default=0)
    padded = [column if len(column) == height else [TableEntry(UNKNOWN)] * height for column in columns]
    counter = [UNKNOWN] if call.name == "enumerate" else []
    rows = [
        TableEntry(Table.of([*counter, *(entry.value for entry in row)]), None, row[0].when)
        for row in zip(*padded, strict=True)
    ]
    return Table(rows, complete=False)


@_handles("itertools.chain")
def _chain(frame: Frame, call: Call, _: Value) -> Value:
    return Table(
        [entry for each in call.arguments for entry in tables.elements(frame, each)][: limits.TABLE_ENTRIES],
        complete=False,
    )


@_handles("len")
def _len(frame: Frame, call: Call, items: Value) -> Value:
    if isinstance(items, Table) and items.complete and items.entries:
        return Const(len(items.entries))
    return replace(items, name="") if isinstance(items, Unknown) else UNKNOWN


@_handles("staticmethod", "classmethod", "property")
def _descriptor(frame: Frame, call: Call, function: Value) -> Value:
    binding = ReplacementBinding.STATIC if call.name == "staticmethod" else ReplacementBinding.CLASSMETHOD
    changes = {"is_property": True} if call.name == "property" else {"binding": binding}
    return choice(
        (when, replace(each, **changes) if isinstance(each, Function) else each)
        for when, each in options(function)
    )


@_handles("functools.partial", "functools.partialmethod")
def _partial(frame: Frame, call: Call, function: Value) -> Value:
    if not isinstance(function, Function):
        return Unknown(maker="partial", parts=tuple(call.everything))
    binding = ReplacementBinding.STATIC if call.name == "partial" else function.binding
    arguments = (*function.arguments, *call.arguments[1:])[:50]
    return replace(
        function, binding=binding, arguments=arguments, keywords=(function.keywords or {}) | call.keywords
    )


@_handles("types.MethodType")
def _method_type(frame: Frame, call: Call, function: Value) -> Value:
    return Bound(function)


@_handles("types.SimpleNamespace", "types.ModuleType", "argparse.Namespace")
def _namespace(frame: Frame, call: Call, _: Value) -> Value:
    return Instance(None, dict(call.keywords))


@_handles("os.getenv", "os.environ.get")
def _environment_variable(frame: Frame, call: Call, name: Value) -> Value:
    if not is_dotted(variable := pattern_of(name)):
        return UNKNOWN
    if default := spell_default(call.argument_node(1, "default")):
        frame.machine.facts.environment_defaults.setdefault(variable, default)
    return Unknown(f"${variable}")


@_handles("inspect.signature", "inspect.getfullargspec")
def _signature(frame: Frame, call: Call, function: Value) -> Value:
    names = [each.dotted for _, each in options(function) if isinstance(each, Ref)]
    about = next(filter(frame.machine.knowledge.covers, names), "")
    return Unknown(about=about, inspected=bool(about))


@_handles("eval")
def _eval(frame: Frame, call: Call, code: Value) -> Value:
    """Evaluate a chain of names, such as `eval("transformers.models.llama")`. Other text is unknown."""
    text = pattern_of(code)
    if is_dotted(text):
        found = frame.machine.evaluate(frame, ast.Name(text.partition(".")[0]))
        for name in text.split(".")[1:]:
            found = attribute(frame, found, name)
        return found
    return Unknown(shared=frame.machine.knowledge.covers(text), maker="eval")
