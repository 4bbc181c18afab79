"""Patch, restore or bookkeeping: told by where the value came from."""

import re
from collections.abc import Collection

from catalog.domain.vocabulary import Role
from catalog.scanner.code.spelling import spell_value
from catalog.scanner.evaluation.names import key_name
from catalog.scanner.results.replacements import describe
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.stores import RecordedWrite, Store
from catalog.scanner.state.values import (
    HOLE,
    Bound,
    Class,
    Const,
    Function,
    Ref,
    Unknown,
    Value,
    options,
    pattern_of,
    text_of,
)

_BACKUP = re.compile(
    r"(^|_)(orig|origin|original|originals|old|prev|previous|saved|backup|unpatched|stock)(_|$)", re.I
)
_KEPT_AS = re.compile(r"_*(?:orig|original|old|saved|unpatched)_(\w+)")
_MARK = re.compile(
    r"(^|_)(patched|patch|applied|installed|wrapped|hooked|fixed|done|marker|sentinel)(_|$)", re.I
)
_UNDOING = re.compile(r"(^|[._])(unpatch|restore|revert|undo|uninstall|remove|unapply|__exit__)\w*$")
_LABELS = (
    "__doc__",
    "__name__",
    "__qualname__",
    "__module__",
    "__signature__",
    "__annotations__",
    "__wrapped__",
)
_STORAGE = re.compile(r"\._(global|local)_mapping")


def role_of(write: RecordedWrite, knowledge: Knowledge, own_words: Collection[str]) -> Role:
    """Return a write's role.

    A deletion counts as a patch here, since whether it undoes one depends on the other writes.
    """
    store = write.store
    name = key_name(store.key) if store.is_item else pattern_of(store.key)
    values = [each for _, each in options(store.value)] if store.value is not None else []
    values = [each.function if isinstance(each, Bound) else each for each in values]
    if _is_bookkeeping(store, name, values, knowledge, own_words):
        return Role.BOOKKEEPING
    if any(isinstance(each, Function | Class) for each in values) or store.idiom == "internals":
        return Role.PATCH
    if any(_is_original(store, name, each, knowledge) for each in values):
        return Role.RESTORE
    is_own_line = write.site == write.statement and store.value is not None
    if is_own_line and _UNDOING.search(write.function or "") and not isinstance(store.value, Const):
        return Role.RESTORE
    is_vague = isinstance(store.owner, Unknown) or not any(isinstance(each, Ref) for each in values)
    spelled = spell_value(store.value_node) or ""
    return Role.RESTORE if is_vague and not spelled.endswith(")") and _names_backup(spelled) else Role.PATCH


def _is_bookkeeping(
    store: Store, name: str, values: list[Value], knowledge: Knowledge, own_words: Collection[str]
) -> bool:
    """Whether a store only keeps a backup, a flag or a label."""
    if name in _LABELS:
        return True
    exists = None
    if isinstance(store.owner, Ref) and not store.is_item:
        exists = knowledge.symbol(f"{store.owner.dotted}.{name}").exists
        if exists or _is_beside_original(store.owner, name, values, knowledge):
            return not exists
    if _is_helper_name(store, name, knowledge, own_words):
        return True
    is_code = any(isinstance(each, Function | Class) for each in values)
    is_flag = bool(values) and all(isinstance(each, Const) for each in values)
    words = name.replace(HOLE, "_")
    if not is_code and (_BACKUP.search(words) or (_MARK.search(words) and (is_flag or name.startswith("_")))):
        return True
    if isinstance(store.owner, Ref) and text_of(store.key) is None and not store.is_item:
        # One of the owner's own attributes, kept under a computed name.
        return any(
            isinstance(each, Ref) and each.dotted.rpartition(".")[0] == store.owner.dotted for each in values
        )
    if store.is_item and isinstance(store.owner, Ref):
        words = store.owner.dotted.rpartition(".")[2]
    if not words.startswith("_"):
        return False
    is_signed = any(word in own_words for word in words.lower().split("_"))
    if isinstance(store.owner, Unknown) and is_flag:
        exists = knowledge.defines_anywhere(name)
    return is_signed or (
        exists is False and is_flag and any(isinstance(getattr(each, "value", ""), bool) for each in values)
    )


def _is_helper_name(store: Store, name: str, knowledge: Knowledge, own_words: Collection[str]) -> bool:
    """Whether a module is merely given a name that the project's replacements need there.

    Nothing upstream reads it: no release has it in that module, or defines it anywhere.
    """
    owner = store.owner
    if store.is_item or store.value is None or not name.isidentifier() or name.startswith("__"):
        return False
    if isinstance(owner, Unknown):
        return owner.shared and any(word in own_words for word in name.lower().split("_"))
    if not (isinstance(owner, Ref) and knowledge.symbol(owner.dotted).kind == "module"):
        return False
    own_names = {spell_value(store.value_node), (describe(store.value).name or "").rpartition(".")[2]}
    is_absent = knowledge.symbol(f"{owner.dotted}.{name}").exists is False
    is_new = is_absent and not knowledge.defines_anywhere(name, owner.dotted.partition(".")[0])
    return is_new and (name in own_names or name.startswith("_"))


def _is_beside_original(owner: Ref, name: str, values: list[Value], knowledge: Knowledge) -> bool:
    """Whether a name keeps the original of another attribute of the owner.

    `_old_forward` keeps `forward`, even if wrapped or compiled first. So does `_forward = forward`.
    """
    if kept := _KEPT_AS.fullmatch(name):
        return bool(knowledge.symbol(f"{owner.dotted}.{kept[1]}").exists)
    return name.startswith("_") and Ref(f"{owner.dotted}.{name.lstrip('_')}") in values


def _is_original(store: Store, name: str, value: Value, knowledge: Knowledge) -> bool:
    """Whether a value is what the target held before, or is named like a backup."""
    owner = store.owner
    if isinstance(value, Unknown):
        if value.maker == "getattr":
            return value.parts == (owner, store.key) or _names_backup(
                pattern_of(value.parts[1]).replace(HOLE, "_")
            )
        if value.maker not in ("", "element", "flag", "pop", "get"):
            return False
        return _names_backup(value.name) or (
            isinstance(owner, Unknown) and value.name == f"{owner.name}.{name}"
        )
    if not isinstance(value, Ref):
        return False
    holder, _, last = _STORAGE.sub("", value.dotted).rpartition(".")
    if _BACKUP.search(re.sub(r"\W", "_", last)) and not knowledge.symbol(value.dotted).exists:
        return True
    if not isinstance(owner, Ref):
        return False
    target = knowledge.resolve(owner.dotted, f"[{name}]" if store.is_item else name).name
    return target in (knowledge.resolve(holder, last).name, knowledge.canonical(value.dotted))


def _names_backup(dotted: str) -> bool:
    """Whether a name is a backup's.

    `self._orig_forward` and `saved["forward"]` are, and `original_model.config` is not.
    """
    parts = re.split(r"[.\[]", dotted)
    return bool(
        _BACKUP.search(parts[-1])
        or (len(parts) > 1 and re.search(r"(originals?|saved|backups?)$", parts[-2], re.I))
    )
