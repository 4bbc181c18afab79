"""A sub-module of one model that is swapped for the project's own: `layer.mlp = FastMLP(layer.mlp)`.

Quantisers and adapters do that to any model, so a swap counts only where it is tied to a family.
"""

import ast
from dataclasses import replace

from catalog.domain.scan import ReplacementBinding
from catalog.scanner.code.spelling import is_class_name, spell
from catalog.scanner.rules.tested_objects import class_tests, on_class, tested_classes
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.guards import CLASS_OF
from catalog.scanner.state.naming import class_name, is_part
from catalog.scanner.state.routes import routes
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import Class, Instance, Ref, Unknown, Value, options, text_of

_SETTERS = ("set_submodule", "add_module", "register_module")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    owner = store.owner
    if type(owner) is not Unknown or owner.shared or store.value is None or store.on_instance:
        return None
    replacement = _module_made(frame, store)
    if not (replacement or store.idiom == "setattr") or _is_own_part(frame, owner):
        return None
    swap = replace(store, idiom="submodule", on_instance=True, needs_family=True, is_item=False)
    swap.value = replacement or store.value
    # In a walk over a model's children, the class that the code tests for is the one that it replaces.
    place = f"{owner.name}.{text_of(store.key)}"
    is_walk = text_of(store.key) is None and (replacement or (_is_made(store.value) and not store.is_item))
    for test in reversed(class_tests(frame)):
        subject = test.value.removesuffix(CLASS_OF)
        if (replacement and subject == place) or (is_walk and subject != owner.name):
            kinds = [kind for kind in tested_classes(frame, test) if is_part(class_name(kind))]
            if kinds:
                return [on_class(frame, swap, kind, subject) for kind in kinds]
    return [swap] if replacement else None


def on_call(frame: Frame, call: Call) -> list[Store]:
    """Return the store for `model.set_submodule(name, new)`, which is like `setattr`."""
    if call.name not in _SETTERS or type(call.receiver) is not Unknown or len(call.arguments) != 2:
        return []
    name, module = call.arguments
    store = Store(call.node, call.receiver, name, module, "setattr", value_node=call.argument_node(1))
    store.written = f"{spell(call.node.func)}({spell(call.argument_node(0))})"
    return [store]


def is_module_class(frame: Frame, kind: Value | None) -> bool:
    """Whether one of the project's classes derives from a torch module or from a part of a model."""
    naming = frame.machine.knowledge.naming
    lineage = kind.lineage if type(kind) is Class else []
    bases = [base.dotted for each in lineage for base in each.bases if type(base) is Ref]
    return any(
        (base.startswith("torch.nn.") and not base.endswith("Parameter"))
        or base.endswith("PreTrainedModel")
        or (naming.of_path(base) and not base.endswith(("Config", "Processor", "Tokenizer", "Cache")))
        for base in bases
    )


def _module_made(frame: Frame, store: Store) -> Value | None:
    """Return the project's class of which the stored value is a new object, if that is a torch module."""
    kinds = [each.of for _, each in options(store.value) if type(each) is Instance] if store.value else []
    match store.value_node:
        case ast.Call(ast.Attribute(ast.Name(name) as maker)) if is_class_name(name):
            kinds.append(frame.machine.peek(frame, maker))  # type: ignore[arg-type]  # `Fast.from_native(old)`
    return next((kind for kind in kinds if is_module_class(frame, kind)), None)


def _is_made(value: Value) -> bool:
    """Whether a value may be the result of a call, and not merely a part that was read."""
    return any(
        type(each) is Unknown and each.maker not in ("", "element", "getattr") for _, each in options(value)
    )


def _is_own_part(frame: Frame, owner: Unknown) -> bool:
    """Whether one of the project's own models is putting itself together."""
    *_, (root, _) = routes(owner)
    method = frame.function
    is_its_own = method and (
        root.name.startswith("self.") or method.binding is ReplacementBinding.CLASSMETHOD
    )
    return frame.machine.knowledge.is_own_source or bool(
        method and is_its_own and is_module_class(frame, method.owner)
    )
