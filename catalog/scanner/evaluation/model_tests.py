"""Tests of a model's type, architecture or class, as conditions.

In such a condition, `names` are the families, `name` holds what the code compares with, and `value` says
what it examines: nothing for the model's own type, and `x.__class__` for the class of the object `x`.
"""

import re

from catalog.domain.conditions import Condition, Kind
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import AND_OTHERS, CLASS_OF, SILENT
from catalog.scanner.state.naming import class_name, looks_like_a_class
from catalog.scanner.state.values import Ref, Unknown, Value, options, text_of

_CLASS_NAME_OF = (f"{CLASS_OF}.__name__", f"{CLASS_OF}.__qualname__")
_ABOUT_A_MODEL = re.compile(
    r"^_*((config|llm|lm|backbone|base|net)_)?type$|arch|family|model|cls_name|class_name"
)
_MODEL_TYPE = re.compile(r"(^|[._])model_(config_)?type$")


def equals_one_of(frame: Frame, subject: Value, keys: list[Value]) -> Condition | None:
    """Return the condition that something equals one of these keys, if that says which model it is."""
    if type(subject) is not Unknown or not subject.name or not keys:
        return None
    if subject.name.endswith(CLASS_OF):
        return class_test(frame, subject.name.removesuffix(CLASS_OF), keys, exact=True)
    if subject.name.endswith(_CLASS_NAME_OF):
        return class_test(frame, subject.name.rpartition(CLASS_OF)[0], keys, exact=True)
    texts = [*map(text_of, keys)]
    if None in texts or not _is_about_a_model(subject.name):
        return None
    naming = frame.machine.knowledge.naming
    families = [naming.of_value(key) for key in keys]
    if _is_configured_type(frame, subject.name):
        families = [
            found or naming.new_family(text or "") for found, text in zip(families, texts, strict=True)
        ]
    elif not _MODEL_TYPE.search(subject.name) and not any(map(naming.is_distinctive, keys)):
        return None
    # Two tests contradict each other only if both ask about the model's own type.
    is_own_type = subject.name.endswith(("model.config.model_type", "cfg.model_config_type"))
    examined = "" if (is_own_type or subject.name == "model_type") and all(families) else subject.name
    return _condition(examined, [text or "" for text in texts], families) if any(families) else None


def as_list_of_supported(condition: Condition) -> Condition:
    """Return a test against a long list of models as one that ties the code to none of them.

    Such a list only says which models a general mechanism supports.
    """
    return SILENT if condition.name.endswith(AND_OTHERS) else condition._replace(name="")


def holds_part(frame: Frame, subject: Value, part: Value | None) -> Condition | None:
    """Return the condition for `"llama" in model_type` or `name.startswith("Llama")`.

    Other models may pass such a test too, so it ties code to the family but is never reported as a fact.
    """
    if type(subject) is not Unknown or part is None:
        return None
    is_name = subject.name.endswith((*_CLASS_NAME_OF, CLASS_OF, "name_or_path", "model_name"))
    naming, text = frame.machine.knowledge.naming, text_of(part) or ""
    if not (is_name or _is_about_a_model(subject.name)) or not naming.is_distinctive(part):
        return None
    family = naming.of_value(part)
    if looks_like_a_class(text) and naming.of_class(text):
        return equals_one_of(frame, subject, [part])
    # `"qwen" in model_type` means every Qwen, and least of all the first.
    if family is None or (naming.is_brand(family) and not naming.is_in_transformers(family)):
        return None
    return _condition(subject.name, [text, ""], [family, None])


def class_test(frame: Frame, subject: str, kinds: list[Value], *, exact: bool = False) -> Condition | None:
    """Return the condition that the object named `subject` has one of these classes, if they tell a model."""
    kinds = [each for kind in kinds for _, each in options(kind)]
    if not subject or not any(_may_tell_a_model(frame, kind, exact) for kind in kinds):
        return None
    naming = frame.machine.knowledge.naming
    names = [class_name(kind) for kind in kinds]
    # A class that is looked up at run time may be a Hub model's copy of one that transformers has too.
    families = [
        None if type(kind) is Unknown else naming.of_class(name)
        for kind, name in zip(kinds, names, strict=True)
    ]
    condition = _condition(subject + CLASS_OF, names, families)
    frame.machine.facts.tested_classes[condition] = kinds
    return condition


def _may_tell_a_model(frame: Frame, kind: Value, exact: bool) -> bool:
    """Whether a test against this class may say which model the object belongs to."""
    knowledge = frame.machine.knowledge
    if type(kind) is Unknown:
        return kind.given is not None or bool(class_name(kind))
    if type(kind) is Ref:
        return knowledge.covers(kind.dotted) and (exact or bool(knowledge.naming.of_class(kind.dotted)))
    return bool(knowledge.naming.of_class(class_name(kind)))


def _is_configured_type(frame: Frame, name: str) -> bool:
    """Whether a `model_type` comes from a checkpoint's config, and not from the project's own options."""
    if name != "model_type":
        return name.endswith(("config.model_type", "model_config_type"))
    units = frame.machine.project.outlines[frame.path].units
    return any("transformers" in unit.words or "config" in unit.words for unit in units)


def _is_about_a_model(name: str) -> bool:
    last = name.removesuffix(".0").rpartition(".")[2]
    return bool(_ABOUT_A_MODEL.search(last))


def _condition(examined: str, keys: list[str], families: list[str | None]) -> Condition:
    compared = " ".join(keys) + ("" if all(families) else AND_OTHERS)
    return Condition(Kind.FAMILY, compared, value=examined, names=tuple(sorted({*filter(None, families)})))
