"""A library's own tables: `REGISTRY[key] = value`, `REGISTRY.register(key, value)` and the like."""

import re
from dataclasses import replace

from catalog.scanner.code.spelling import is_class_name, spell
from catalog.scanner.rules.assignment import TORCH_FLAGS
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    UNKNOWN,
    Class,
    Const,
    ParameterUse,
    Ref,
    Table,
    Unknown,
    Value,
    is_data,
    text_of,
)

_AUTO = "transformers.models.auto"
# Registering through these classes changes the table that the models read.
_INTERFACES = {
    "AttentionInterface": "transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS",
    "AttentionMaskInterface": "transformers.masking_utils.ALL_MASK_ATTENTION_FUNCTIONS",
    "ExpertsInterface": "transformers.integrations.moe.ALL_EXPERTS_FUNCTIONS",
}
_CONVERSIONS = "transformers.conversion_mapping._checkpoint_conversion_mapping_cache"
_REGISTRARS = {"register_checkpoint_conversion_mapping": _CONVERSIONS}
_AUTO_TABLES = {
    "AutoConfig": f"{_AUTO}.configuration_auto.CONFIG_MAPPING",
    "AutoTokenizer": f"{_AUTO}.tokenization_auto.TOKENIZER_MAPPING",
    "AutoProcessor": f"{_AUTO}.processing_auto.PROCESSOR_MAPPING",
    "AutoImageProcessor": f"{_AUTO}.image_processing_auto.IMAGE_PROCESSOR_MAPPING",
    "AutoFeatureExtractor": f"{_AUTO}.feature_extraction_auto.FEATURE_EXTRACTOR_MAPPING",
}
_STORAGE = ("._global_mapping", "._local_mapping", "._extra_content")
_LIST_CHANGES = ("append", "extend", "insert", "add", "remove", "discard", "clear")
# Vendored models add their own norm class here, as upstream's models do.
_OPEN_LISTS = ("ALL_LAYERNORM_LAYERS",)


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    if not store.is_item:
        return None
    frame.machine.helpers.note(store.owner, ParameterUse.HOLDER)
    if not isinstance(store.owner, Ref) or not frame.machine.knowledge.covers(store.owner.dotted):
        return []
    frame.machine.helpers.note(store.key, ParameterUse.NAME)
    dotted = store.owner.dotted
    for suffix in _STORAGE:
        dotted = dotted.removesuffix(suffix)
    if TORCH_FLAGS.match(dotted):
        return []
    # torch keeps its run-time state in tables too, under keys that are computed.
    if dotted.startswith("torch.") and text_of(store.key) is None and is_data([store.value]):
        return []
    table = Ref(_INTERFACES.get(dotted.rpartition(".")[2], dotted), store.owner.spelled)
    return [replace(store, owner=table, idiom="registry")]


def on_call(frame: Frame, call: Call) -> list[Store]:
    if not isinstance(call.callee, Ref) or not frame.machine.knowledge.covers(call.callee.dotted):
        return []
    holder, _, method = call.callee.dotted.rpartition(".")
    name = holder.rpartition(".")[2]
    first = call.argument(0, "key", "model_type", "config_class") or UNKNOWN
    if method in _REGISTRARS:
        return [
            _item_store(
                call,
                Ref(_REGISTRARS[method], spell(call.node.func)),
                first,
                call.argument(1, "mapping") or UNKNOWN,
            )
        ]
    if method == "register" and name.startswith("Auto") and holder.startswith("transformers"):
        return _overridden(frame, call, name, first)
    if not (
        name.isupper()
        or name == "__dict__"
        or name in _INTERFACES
        or re.fullmatch(r"_[a-z_]*(mapping|registry|content|classes|modules)", name)
        or _is_class_attribute(frame, holder)
    ):
        return []
    if method == "clear" and frame.cleaning_up:
        return [_item_store(call, Ref(holder), UNKNOWN, None)]
    return _changed(call, holder, method, first)


def _is_class_attribute(frame: Frame, dotted: str) -> bool:
    """Whether a name is a list or dict that all objects of a class share, such as a model's `_tp_plan`."""
    owner = dotted.rpartition(".")[0]
    if not is_class_name(owner.rpartition(".")[2]):
        return False
    symbol = frame.machine.knowledge.symbol
    return symbol(owner).kind == "class" and symbol(dotted).kind == "attribute"


def _changed(call: Call, holder: str, method: str, first: Value) -> list[Store]:
    """Return the stores that a method of a registry makes."""
    name = holder.rpartition(".")[2]
    table = call.receiver if isinstance(call.receiver, Ref) else Ref(holder)
    value = call.argument(1, "value")
    if method in ("register", "__setitem__", "setdefault") and value is not None:
        return [_item_store(call, table, first, value)]
    if method == "pop" and call.arguments:
        return [_item_store(call, table, first, None)]
    if method == "update":
        return _updated(call, table, first)
    if method in _LIST_CHANGES and name not in _OPEN_LISTS:
        module = Ref(holder.rpartition(".")[0])
        return [
            Store(
                call.node,
                module,
                Const(name),
                UNKNOWN,
                "registry",
                written=spell(call.node.func),
                reads_original=True,
            )
        ]
    return []


def _item_store(call: Call, table: Ref, key: Value, value: Value | None) -> Store:
    return Store(call.node, table, key, value, is_item=True, value_node=call.argument_node(1))


def _updated(call: Call, table: Ref, changes: Value) -> list[Store]:
    """Return the stores for `table.update(...)`."""
    stores = [_item_store(call, table, Const(name), value) for name, value in call.keywords.items()]
    if isinstance(changes, Table) and changes.keyed and changes.entries:
        stores += [_item_store(call, table, entry.key or UNKNOWN, entry.value) for entry in changes.entries]
    elif call.arguments:
        unknown = changes if isinstance(changes, Unknown) else UNKNOWN
        stores.append(replace(_item_store(call, table, unknown, unknown), value_node=call.argument_node(0)))
    return stores


def _overridden(frame: Frame, call: Call, auto: str, key: Value) -> list[Store]:
    """Return the store for `Auto*.register`, if it takes over a model that transformers defines."""
    knowledge = frame.machine.knowledge
    if isinstance(key, Class):
        is_upstream = bool(knowledge.symbol(f"transformers.{key.node.name}").exists)
    else:
        is_upstream = (
            knowledge.covers(key.dotted)
            if isinstance(key, Ref)
            else bool(knowledge.family(text_of(key) or ""))
        )
    if not is_upstream or Const(True) not in (call.keywords.get("exist_ok"), call.argument(2)):
        return []
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Z])", "_", auto.removeprefix("Auto")).upper()
    table = (
        _AUTO_TABLES.get(auto)
        or f"{_AUTO}.modeling_auto.{words.replace('SEQ_2_SEQ', 'SEQ_TO_SEQ_CAUSAL')}_MAPPING"
    )
    if not knowledge.symbol(table).exists:
        return []
    return [
        _item_store(
            call, Ref(table, spell(call.node.func)), key, call.argument(1, "config", "model_class") or UNKNOWN
        )
    ]
