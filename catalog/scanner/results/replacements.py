"""What a write puts in place: its name, where it is defined, and its parameters."""

from dataclasses import dataclass, replace

from catalog.domain.scan import ReplacementBinding
from catalog.domain.signature import ParameterKind, Signature
from catalog.scanner.code.outline import Place
from catalog.scanner.state.values import Bound, Class, Const, Function, Instance, Ref, Unknown, Value

_POSITIONAL = (ParameterKind.POSITIONAL_ONLY, ParameterKind.POSITIONAL)


@dataclass(frozen=True, slots=True)
class Replacement:
    """What a write puts in place, as far as it is known."""

    name: str | None = None
    place: Place | None = None
    parameters: str | None = None
    binding: ReplacementBinding | None = None


def describe(value: Value | None) -> Replacement:
    """Return the name, place and parameters of a value that is written."""
    match value:
        case Function():
            return _function(value)
        case Class():
            initialiser = next(
                (each.names["__init__"] for each in value.lineage if "__init__" in each.names), None
            )
            parameters = _function(initialiser).parameters if isinstance(initialiser, Function) else None
            return Replacement(
                value.name, value.place, parameters, ReplacementBinding.CLASS if parameters else None
            )
        case Bound():
            found = describe(value.function)
            return (
                replace(found, binding=ReplacementBinding.BOUND)
                if found.binding is ReplacementBinding.FUNCTION
                else found
            )
        case Instance(of=Class() as kind):
            return Replacement(f"{kind.node.name}(...)", kind.place)
        case Ref():
            return Replacement(value.spelled or value.dotted)
        case Const(value=bool() | None):
            return Replacement(repr(value.value))
        case Unknown(parts=(Function() | Class() as wrapped, *_)):
            # A wrapper may take other parameters than what it wraps.
            return replace(describe(wrapped), parameters=None, binding=None)
        case Unknown(parts=(Ref(), *_)) if value.maker not in ("getattr", "call"):
            return Replacement(f"{value.maker}(...)")
        case Unknown() if value.name.replace(".", "").isidentifier():
            return Replacement(value.name)
    return Replacement()


def _function(function: Function) -> Replacement:
    """Describe a function, less the parameters that a receiver or a partial has supplied."""
    name = function.name
    if function.is_property:
        return Replacement(name, function.place)
    parameters = list(Signature.from_ast(function.node.args).parameters)
    supplied = len(function.arguments) + (function.receiver is not None)
    # A partialmethod leaves the first parameter to the instance.
    first = int(function.binding is ReplacementBinding.FUNCTION and function.receiver is None)
    for _ in range(supplied):
        if len(parameters) > first and parameters[first].kind in _POSITIONAL:
            del parameters[first]
    preset = function.keywords or {}
    kept = tuple(replace(each, has_default=True) if each.name in preset else each for each in parameters)
    binding = function.binding if function.receiver is None else ReplacementBinding.STATIC
    return Replacement(name, function.place, str(Signature(kept)), binding)
