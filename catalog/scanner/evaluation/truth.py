"""The conditions under which a value is true, has an attribute, or compares with another."""

from catalog.domain import conditions
from catalog.domain.conditions import ALWAYS, COMPARISONS, NEVER, Condition, Kind, all_of, any_of, negate
from catalog.scanner import limits
from catalog.scanner.code.spelling import is_dotted, is_marker
from catalog.scanner.evaluation import versions
from catalog.scanner.evaluation.model_tests import as_list_of_supported, equals_one_of, holds_part
from catalog.scanner.evaluation.names import is_switch, selects
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import SILENT, bounded, is_way, one_of
from catalog.scanner.state.values import (
    NONE,
    Choice,
    Class,
    Const,
    Function,
    InstalledVersion,
    Module,
    Ref,
    Table,
    Test,
    Text,
    Unknown,
    Value,
    When,
    text_of,
)

_MOST_BRANCHES = 8


def truth(frame: Frame, value: Value) -> Condition:
    """Return the condition under which a value is true."""
    match value:
        case Test():
            return value.condition
        case Const():
            return ALWAYS if value.value else NEVER
        case Unknown():
            return _of_unknown(value, Condition(Kind.OPTION, value.name.removeprefix("self.")))
        case Choice():
            return _across(
                [
                    (
                        when,
                        truth(frame, each) if not isinstance(each, Ref) else _truth_of_optional(each, when),
                    )
                    for when, each in value.options
                ]
            )
        case Function() | Class() | Module() | InstalledVersion():
            return ALWAYS
        case Ref():
            return (
                SILENT
                if is_marker(value.dotted) or frame.machine.knowledge.covers(value.dotted)
                else conditions.UNKNOWN
            )
    return SILENT


def exists(frame: Frame, owner: Value, name: Value) -> Condition:
    """Return the condition for `hasattr(owner, name)`."""
    if isinstance(owner, Choice):
        return _across([(when, exists(frame, each, name)) for when, each in owner.options])
    if isinstance(name, Choice):
        return _across([(when, exists(frame, owner, each)) for when, each in name.options])
    text = text_of(name)
    if text and isinstance(owner, Const):
        return ALWAYS if hasattr(owner.value, text) else NEVER
    if text and type(owner) is Unknown and owner.shared and is_dotted(text) and not is_marker(text):
        return Condition(Kind.CHECKED, f"{owner.name or 'module'}.{text}")
    if not text or not is_dotted(text) or not isinstance(owner, Ref):
        return SILENT
    knowledge, dotted = frame.machine.knowledge, f"{owner.dotted}.{text}"
    frame.run.probes.add(dotted)
    if "[" in dotted or (is_marker(text) and not knowledge.symbol(dotted).exists):
        return SILENT
    return Condition(Kind.EXISTS, dotted) if knowledge.covers(dotted) else conditions.UNKNOWN


def compare(frame: Frame, left: Value, op: str, right: Value) -> Condition:
    """Return the condition for `left op right`, where `op` is a comparison, `is` or `in`."""
    if (version := versions.compare(frame, left, op, right)) is not None:
        return version
    if op == "!=":
        return negate(compare(frame, left, "==", right))
    if op in ("is", "==") and right is NONE:
        return _is_none(left)
    if isinstance(left, Choice):
        # The default of a `getattr` is not what the test looks for.
        return _across(
            [
                (when, NEVER if each is NONE and op != "in" else compare(frame, each, op, right))
                for when, each in left.options
            ]
        )
    if op in ("is", "==") and isinstance(right, Choice):
        return compare(frame, right, op, left)
    if op == "in":
        return _contains(frame, right, left)
    if (
        op in ("is", "==")
        and isinstance(left, Test | Unknown)
        and isinstance(flag := getattr(right, "value", None), bool)
    ):
        return truth(frame, left) if flag else negate(truth(frame, left))
    if isinstance(left, Const) and isinstance(right, Const):
        return _between_constants(left, "==" if op == "is" else op, right)
    if op == "is" and (same := equals_one_of(frame, left, [right])):
        return same
    if op == "==" and (chosen := selects(frame, left, [right]) or selects(frame, right, [left])):
        return chosen
    if (
        op != "is"
        and isinstance(left, Unknown)
        and is_switch(left)
        and isinstance(right, Const)
        and isinstance(right.value, int)
    ):
        return Condition(Kind.OPTION, left.name.removeprefix("self."), op, str(right.value))
    return SILENT if op == "is" else _checked(left, right)


def _across(branches: list[tuple[When, Condition]]) -> Condition:
    """Return the condition for a test of a choice, from each option's own conditions and its outcome."""
    outcomes = list(dict.fromkeys(outcome for _, outcome in branches))
    if len(outcomes) == 1:
        return outcomes[0]
    possible = [(when, outcome) for when, outcome in branches if outcome != NEVER]
    if len(possible) > _MOST_BRANCHES:
        return SILENT
    if len(possible) == 1 and _only_asks_for_library(*possible[0]):
        return possible[0][1]
    # An option whose conditions were forgotten must not decide the test.
    terms = [all_of([*(_without_markers(when) or [SILENT]), outcome]) for when, outcome in possible]
    found = bounded(one_of(terms))
    return SILENT if found in (ALWAYS, NEVER) else found


def _only_asks_for_library(when: When, outcome: Condition) -> bool:
    """Whether a version test is guarded by nothing but the library's being installed.

    A helper that is False without the library, and else compares its version, is that comparison.
    """
    installed = Condition(Kind.EXISTS, outcome.name)
    return (
        outcome.kind is Kind.VERSION
        and installed in when
        and set(_without_markers(when)) <= {installed, SILENT}
    )


def _without_markers(when: When) -> list[Condition]:
    return [each for each in when if each.kind is not Kind.TRY and not is_way(each)]


def _truth_of_optional(value: Ref, when: When) -> Condition:
    """Return the truth of an outside name that is one option of a choice, as after a guarded import."""
    return ALWAYS if when and not is_marker(value.dotted) else SILENT


def _of_unknown(value: Unknown, as_option: Condition) -> Condition:
    """Return the condition for a test of an unknown value: `as_option` if it is a switch."""
    if is_marker(value.name) or value.maker == "flag":
        return SILENT
    if value.about:
        return _checked(value)
    if value.name.endswith("model_type"):
        return SILENT
    return as_option if is_switch(value) else conditions.UNKNOWN


def _is_none(value: Value) -> Condition:
    if isinstance(value, Choice):
        is_optional = any(each is NONE for _, each in value.options)
        tests = [
            (when, NEVER if is_optional and isinstance(each, Ref) else _is_none(each))
            for when, each in value.options
        ]
        return negate(_across([(when, negate(test)) for when, test in tests]))
    if isinstance(value, Const):
        return ALWAYS if value.value is None else NEVER
    if isinstance(value, Unknown) and is_switch(value):
        return _of_unknown(value, Condition(Kind.OPTION, value.name.removeprefix("self."), "==", "None"))
    return SILENT if isinstance(value, Unknown | Ref) else NEVER


def _between_constants(left: Const, op: str, right: Const) -> Condition:
    if "__main__" in (left.value, right.value):
        return Condition(Kind.OPTION, "__name__", "==", "__main__")
    if left.loose or right.loose:
        return SILENT
    try:
        return ALWAYS if COMPARISONS[op](left.value, right.value) else NEVER
    except TypeError:
        return conditions.UNKNOWN


def _contains(frame: Frame, holder: Value, member: Value) -> Condition:
    """Return the condition for `member in holder`."""
    text = text_of(member)
    match holder:
        case Table():
            keys = [entry.key or entry.value for entry in holder.entries]
            if isinstance(member, Const) and holder.complete and keys and not holder.keyed:
                return (
                    any_of(compare(frame, member, "==", key) for key in keys[:40])
                    if len(keys) <= 40
                    else SILENT
                )
            # A registry may grow out of sight, so it tells which models pass but not that only they do.
            chosen = (
                selects(frame, member, keys)
                if holder.complete
                else equals_one_of(frame, member, [*keys, Const("")])
            )
            if chosen and not holder.keyed and len(chosen.names) > limits.FAMILIES_PER_TIE:
                chosen = as_list_of_supported(chosen)
            return bounded(chosen) if chosen else SILENT
        case Const(value=str(whole), loose=False) if text is not None:
            return ALWAYS if text in whole else NEVER
        case Unknown(inspected=True) if text and text.isidentifier() and holder.about:
            return Condition(Kind.PARAMETER, holder.about, value=text)
        case Ref() if holder.dotted.endswith(".__dict__"):
            return exists(frame, Ref(holder.dotted.removesuffix(".__dict__")), member)
        case Ref(dotted="sys.modules") if text and frame.machine.knowledge.covers(text) and is_dotted(text):
            return all_of([Condition(Kind.EXISTS, text), SILENT])
        case Text() | Const():
            return SILENT
        case Unknown() if named := holds_part(frame, holder, member):
            return named
    return _checked(holder, member)


def _checked(*values: Value) -> Condition:
    """Return the condition for a test that cannot be evaluated, naming the upstream object if it has one."""
    examined = [value for value in values if isinstance(value, Unknown) and value.about]
    if not examined:
        return conditions.UNKNOWN
    inspected = next((value for value in examined if value.inspected), None)
    return Condition(Kind.CHECKED, (inspected or examined[0]).about, value="signature" if inspected else "")
