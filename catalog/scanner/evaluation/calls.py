"""Calls: which ones are followed into the project's own functions, and what the others give."""

import ast
from dataclasses import replace

from catalog.domain.conditions import UNKNOWN as UNKNOWN_TEST
from catalog.domain.conditions import Condition, Kind, any_of
from catalog.scanner import limits, rules
from catalog.scanner.code.syntax import parameter_names
from catalog.scanner.evaluation import strings, tables, versions
from catalog.scanner.evaluation.hardware_tests import hardware_test
from catalog.scanner.evaluation.intrinsics import INTRINSICS, at_path, member
from catalog.scanner.evaluation.model_tests import holds_part
from catalog.scanner.evaluation.names import attribute, item
from catalog.scanner.rules.submodules import is_module_class
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.guards import concerns_release
from catalog.scanner.state.mentions import MentionRow, tie_arguments, tie_rows
from catalog.scanner.state.values import (
    NONE,
    REMOTE_CODE_LOADERS,
    UNKNOWN,
    Bound,
    Choice,
    Class,
    Const,
    Function,
    InstalledVersion,
    Instance,
    Names,
    ParameterUse,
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
    pattern_of,
    text_of,
)

# Methods whose result stands for their receiver: a torch module, a setting, or a parameter's string.
_SAME_MODULE = ("to", "cuda", "cpu", "half", "float", "bfloat16", "eval", "train")
_SAME_SETTING = ("lower", "upper", "strip", "keys", "items", "values", "copy")
_SAME_ORIGIN = ("split", "rsplit", "partition", "rpartition", "replace")
_MOST_CALLEES_FOLLOWED = 24
# Arguments of these kinds tell the rules nothing.
_UNINFORMATIVE = frozenset({Unknown, Test})
_ASKING = ("isinstance", "issubclass", "super", "cast")
_GROWING = ("append", "extend", "add")


def evaluate_call(frame: Frame, node: ast.Call) -> Value:
    """Evaluate a call's callee and arguments, and return its result."""
    callee = node.func
    if not node.args and (device := hardware_test(node)):
        return Test(device)
    if type(callee) is ast.Attribute:
        call = Call(node, UNKNOWN, callee.attr, [], {}, frame.machine.evaluate(frame, callee.value))
    else:
        call = Call(node, frame.machine.evaluate(frame, callee), getattr(callee, "id", ""), [], {})
    mentions = frame.run.mentions
    start = len(mentions)
    for argument in node.args:
        if type(argument) is not ast.Starred:
            call.arguments.append(frame.machine.evaluate(frame, argument))
        elif isinstance(spread := frame.machine.evaluate(frame, argument.value), Table) and spread.complete:
            call.arguments += spread.values
        else:
            call.open_ended = True
            break
    rows = []
    for keyword in node.keywords:
        before = len(mentions)
        value = frame.machine.evaluate(frame, keyword.value)
        if keyword.arg:
            call.keywords[keyword.arg] = value
            if call.name == "dict":
                rows.append(MentionRow(Const(keyword.arg), value, mentions[before:]))
        elif isinstance(value, Table) and value.complete:
            call.keywords |= {name: entry.value for entry in value.entries if (name := text_of(entry.key))}
        else:
            call.open_ended = True
    if rows:
        tie_rows(frame, rows)
    elif call.name in _ASKING:
        _untie_mentions(frame, start)
    elif len(mentions) > start:
        tie_arguments(frame, node, start)
    if type(callee) is ast.Call and len(call.arguments) == 1:
        rules.on_registered(frame, callee, call.arguments[0])
    if call.receiver is None:
        return call_value(frame, call)
    if call.name in _GROWING and type(call.receiver) is Unknown:
        call.receiver = _as_list(frame, call, call.receiver)
    return call_method(frame, call)


def _untie_mentions(frame: Frame, start: int) -> None:
    """Tie the mentions since `start` to no model, since asking about a class is no use of it."""
    for mention in frame.run.mentions[start:]:
        mention.families = ()


def _as_list(frame: Frame, call: Call, receiver: Unknown) -> Value:
    """Return a list in place of an unknown variable to which upstream names are added, and rebind it."""
    variable = getattr(getattr(call.node.func, "value", None), "id", None)
    added = (each for argument in call.arguments for each in contents(argument, 1))
    if variable not in frame.scope.names or not any(map(frame.machine.knowledge.is_upstream, added)):
        return receiver
    frame.scope.names[variable] = table = Table(tables.elements(frame, receiver), complete=False)
    return table


def call_method(frame: Frame, call: Call) -> Value:
    """Return the result of a call on `call.receiver`."""
    receiver = call.receiver or UNKNOWN
    if type(receiver) is Choice:
        return _call_on_each(frame, call, receiver)
    frame.machine.tick(frame)
    if call.name == "__get__":
        return Bound(receiver)
    match receiver:
        case Table():
            return tables.method(frame, receiver, call)
        case Const(value=str()) | Text():
            return strings.method(receiver, call)
        case InstalledVersion():
            return (
                versions.starts_with(receiver, call.argument(0) or UNKNOWN)
                if call.name == "startswith"
                else _after_string_method(receiver, call)
            )
        case Unknown():
            frame.machine.facts.blind_calls.add(call.name)
            if call.name in ("register", "update"):
                frame.machine.helpers.note(receiver, ParameterUse.HOLDER)
            if call.name in _SAME_ORIGIN and receiver.given:
                return Unknown(given=receiver.given)
            if call.name == "get" and (key := text_of(call.argument(0))):
                return attribute(frame, receiver, key)
            if call.name in _SAME_SETTING:
                return receiver
            if call.name in ("startswith", "endswith") and (named := _holds_any(frame, receiver, call)):
                return Test(named)
        case Instance() if call.name in _SAME_MODULE and is_module_class(frame, receiver.of):
            return receiver
        case Ref() if call.name == "get" and receiver.dotted.endswith(".__dict__"):
            owner = Ref(receiver.dotted.removesuffix(".__dict__"))
            return member(frame, owner, call.argument(0) or UNKNOWN, call.argument(1) or NONE)
        case Ref() if call.name == "get" and receiver.dotted.rpartition(".")[2].isupper():
            return item(frame, receiver, call.argument(0) or UNKNOWN)
    call.callee = attribute(frame, receiver, call.name)
    if type(call.callee) is Function and frame.caller is None:
        frame.note_mention(call.callee.place)
    return call_value(frame, call)


def _holds_any(frame: Frame, text: Unknown, call: Call) -> Condition | None:
    """Return the condition for `name.startswith(...)`, if each of its prefixes names a model."""
    tests = [holds_part(frame, text, part) for part in contents(call.argument(0) or UNKNOWN, 1)]
    return any_of(filter(None, tests)) if tests and all(tests) else None


def _call_on_each(frame: Frame, call: Call, receiver: Choice) -> Value:
    if sum(isinstance(each, Class | Instance) for _, each in receiver.options) > _MOST_CALLEES_FOLLOWED:
        frame.machine.facts.blind_calls.add(call.name)
        return UNKNOWN
    found = []
    for when, each in receiver.options:
        if each is not NONE:
            with frame.assuming(when):
                found.append((when, call_method(frame, call.on(each))))
    return choice(found)


def call_value(frame: Frame, call: Call) -> Value:
    """Return the result of calling `call.callee`. A call that leaves the project is shown to the rules."""
    callee = call.callee
    if type(callee) is Choice:
        found = []
        for when, each in callee.options:
            with frame.assuming(when):
                if len(callee.options) <= _MOST_CALLEES_FOLLOWED and each is not NONE:
                    found.append((when, call_value(frame, replace(call, callee=each))))
                elif isinstance(each, Function):
                    frame.machine.note_call(frame, each)
        return choice(found)
    given = call.everything
    kinds = set(map(type, given))
    if type(callee) is Unknown and callee.maker != "wraps" and kinds <= _UNINFORMATIVE:
        rules.on_blind_call(frame, call)
        return _unknown_result(frame, call)
    for argument in given if Function in kinds else ():
        if isinstance(argument, Function):
            frame.machine.note_call(frame, argument)
    if (version := versions.from_call(frame, call)) is not None:
        return version
    if type(callee) is Function:
        return _call_function(frame, call, callee)
    if type(callee) is Class:
        return _construct(frame, call, callee)
    if type(callee) is Ref and (intrinsic := INTRINSICS.get(callee.dotted)):
        return intrinsic(frame, call, call.argument(0) or UNKNOWN)
    if type(callee) is Instance and isinstance(method := attribute(frame, callee, "__call__"), Function):
        return _call_function(frame, call, method)
    if type(callee) is Unknown and callee.maker == "wraps" and call.arguments:
        return call.arguments[0]
    if type(callee) is Unknown and callee.maker == "attrgetter" and len(callee.parts) == len(given) == 1:
        return at_path(frame, given[0], callee.parts[0])
    rules.on_call(frame, call)
    return versions.from_name(frame, call) or _unknown_result(frame, call)


def call_special(frame: Frame, node: ast.expr, receiver: Value, name: str) -> Value | None:
    """Run `__enter__` or `__exit__`, if the receiver is one of the project's objects."""
    method = attribute(frame, receiver, name) if isinstance(receiver, Instance) else None
    if not isinstance(method, Function):
        return None
    return _call_function(frame, implied_call(node, method, name, []), method)


def apply_patchers(frame: Frame, node: ast.Dict, table: Table) -> None:
    """Give each function of `{LlamaMLP: patch_mlp, modeling_llama: patch_module}` its key.

    It takes a module among the keys: with classes alone, the functions may as well be meant for objects.
    """
    rows = [(each.key, each.value) for each in table.entries if type(each.key) is Ref]
    if any(frame.machine.knowledge.symbol(key.dotted).kind == "module" for key, _ in rows):
        for key, patcher in rows:
            if type(patcher) is Function:
                call_value(frame, implied_call(node, patcher, "", [key]))


def implied_call(node: ast.expr, callee: Value, name: str, arguments: list[Value]) -> Call:
    """Return a call that Python makes without its being written, as it does of a decorator."""
    syntax = ast.copy_location(ast.Call(node, [], []), node)
    return Call(syntax, callee, name, arguments, {})


def _after_string_method(release: InstalledVersion, call: Call) -> Value:
    """Return what a method of strings makes of a version: still that version, or unknown."""
    is_kept = call.name in ("split", "partition", "strip", "replace")
    return InstalledVersion(release.library, release.width) if is_kept else UNKNOWN


def _call_function(frame: Frame, call: Call, function: Function) -> Value:
    """Return the result of one of the project's functions, which is run if that is worthwhile."""
    machine = frame.machine
    before, progress = len(machine.facts.writes), machine.facts.progress
    arguments = _bind_arguments(frame, call, function)
    is_followed = machine.is_worth_following(frame, function, arguments)
    machine.note_call(frame, function)
    if frame.caller is None:
        machine.facts.call_arguments[function.place].append((frame.place, arguments))
    if function.node in machine.facts.signature_checks:
        return replace(_unknown_result(frame, call), inspected=True)
    result = (
        machine.invoke(frame, function, arguments, call.node)
        if is_followed
        else machine.plain_result(function)
    )
    if len(machine.facts.writes) == before:
        is_kept = machine.facts.progress > progress or isinstance(result, Instance | Table)
        rules.on_own_call(frame, call, may_apply=is_kept or not is_followed)
    test = versions.from_name(frame, call)
    if test and not (result and _is_plainly_about_release(result)):
        return test
    if result is None or (isinstance(result, Unknown) and not result.name and not result.shared):
        made = _unknown_result(frame, call)
        return replace(made, inspected=True) if isinstance(result, Unknown) and result.inspected else made
    verdict = _verdict(result)
    if verdict and len(machine.facts.writes) == before and not machine.helpers.is_helper(function):
        machine.facts.signature_checks.add(function.node)
    return verdict or result


def _is_plainly_about_release(value: Value) -> bool:
    """Whether a helper's body tells more than its name. One that also copes with a bad version does not."""
    tests = [guard for when, _ in options(value) for guard in when]
    tests += [each.condition for _, each in options(value) if isinstance(each, Test)]
    leaves = [leaf for each in tests for leaf in each.leaves()]
    return any(map(concerns_release, tests)) and UNKNOWN_TEST not in leaves


def _verdict(result: Value) -> Value | None:
    """Return one unknown value in place of the many results of a helper that examines a signature."""
    if type(result) is not Choice or any(
        isinstance(each, Ref | Function | Class) for each in contents(result)
    ):
        return None
    leaves = (leaf for when, _ in result.options for guard in when for leaf in guard.leaves())
    check = next((leaf for leaf in leaves if leaf.kind is Kind.CHECKED and leaf.value), None)
    return Unknown(about=check.name, inspected=True) if check else None


def _construct(frame: Frame, call: Call, kind: Class) -> Value:
    """Return a new object of one of the project's classes."""
    instance = Instance(kind)
    initialiser = attribute(frame, instance, "__init__")
    before = len(frame.machine.facts.writes)
    if isinstance(initialiser, Function):
        frame.machine.note_call(frame, initialiser)
        arguments = _bind_arguments(frame, call, initialiser)
        if frame.machine.is_worth_following(frame, initialiser, arguments):
            frame.machine.invoke(frame, initialiser, arguments, call.node)
        else:
            instance.generic = True
    else:
        given = dict(zip(kind.fields, call.arguments, strict=False)) | call.keywords
        instance.names = {name: frame.sited(value, call.node) for name, value in given.items()}
    if len(frame.machine.facts.writes) == before:
        rules.on_own_call(frame, call, may_apply=True)
    return instance


def _bind_arguments(frame: Frame, call: Call, function: Function) -> Names:
    """Return the parameters that a call supplies.

    Those left out take their defaults when the function runs.
    """
    signature = function.node.args
    receiver = [function.receiver] if function.receiver else []
    given = [*receiver, *function.arguments]
    for each in call.arguments:
        given.append(frame.sited(each, call.node))
    named = dict(function.keywords or ())
    for name, each in call.keywords.items():
        named[name] = frame.sited(each, call.node)
    positional, everything = parameter_names(function.node)
    found = dict(zip(positional, given, strict=False))
    for name in everything if named or call.open_ended else ():
        if name in named:
            found[name] = named.pop(name)
        elif name not in found and call.open_ended:
            found[name] = UNKNOWN
    if signature.vararg and not call.open_ended:
        found[signature.vararg.arg] = Table.of(given[len(positional) : limits.TABLE_ENTRIES])
    if signature.kwarg and not call.open_ended:
        entries = [TableEntry(value, Const(name, frame.at(call.node))) for name, value in named.items()]
        found[signature.kwarg.arg] = Table(entries, keyed=True)
    return found


def _unknown_result(frame: Frame, call: Call) -> Unknown:
    """Return an unknown result, which still tells what it was computed from."""
    given, knowledge = call.everything, frame.machine.knowledge
    result = Unknown(maker=call.name or "call", parts=tuple(given))
    for each in (call.receiver, *given) if type(call.receiver) is Unknown else given:
        if type(each) is Unknown:
            result.about = result.about or each.about
            result.inspected |= each.inspected
        elif type(each) is Ref and not result.about and knowledge.is_model_code(each.dotted):
            result.about = each.dotted
    if type(call.callee) is Ref and call.callee.dotted.startswith("transformers."):
        made = call.callee.dotted.removesuffix(".from_pretrained").removesuffix("._from_config")
        result.kind = made if knowledge.naming.of_class(made) else ""
    result.shared = call.name in REMOTE_CODE_LOADERS or (
        "import" in call.name and knowledge.covers(pattern_of(call.argument(0)))
    )
    return result
