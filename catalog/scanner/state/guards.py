"""Combining and simplifying guards: the conditions that hold at a line."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from packaging.version import Version

from catalog.domain.conditions import (
    ALWAYS,
    COMPARISONS,
    UNKNOWN,
    Condition,
    Kind,
    all_of,
    any_of,
    conjuncts,
    negate,
)
from catalog.scanner import limits
from catalog.scanner.state.values import When

# A test that says nothing to a reader, such as "not patched yet". It decides no branch and is never reported.
SILENT = Condition(Kind.UNKNOWN, "silent")

# How a test of an object's class ends the name of what it examines, and how a test that models besides its
# families may pass ends the list of what it compares with. `evaluation.model_tests` makes both.
CLASS_OF = ".__class__"
AND_OTHERS = " ..."

_VAGUE = (Kind.UNKNOWN, Kind.CHECKED)
_ABOUT_RELEASES = (Kind.VERSION, Kind.EXISTS, Kind.PARAMETER, Kind.EXCEPT)


def way(fork: int, number: int) -> Condition:
    """Return the marker of one branch of a fork, which keeps its values from being paired with another's."""
    return Condition(Kind.UNKNOWN, f"fork {fork}", value=str(number))


def is_way(condition: Condition) -> bool:
    """Whether a condition is only the marker of a branch."""
    return condition.kind is Kind.UNKNOWN and bool(condition.value)


def is_impossible(guards: Sequence[Condition]) -> bool:
    """Whether these conditions contradict each other."""
    families = [set(guard.names) for guard in guards if guard.kind is Kind.FAMILY and not guard.value]
    if families and not set.intersection(*families):
        return True
    present = set(guards)
    ways = [guard.name for guard in present if is_way(guard)]
    if len(set(ways)) < len(ways):
        return True
    return any((guard.kind is Kind.NOT or guard.op) and negate(guard) in present for guard in present)


@lru_cache(maxsize=4096)
def concerns_release(condition: Condition) -> bool:
    """Whether a condition may hold in one release of a library and fail in another."""
    return any(leaf.kind in _ABOUT_RELEASES for leaf in condition.leaves())


def bounded(condition: Condition) -> Condition:
    """Return a condition in which each term that has grown too long to read is replaced by a vague one."""
    if not condition.terms:
        return condition
    terms = [
        term if _size(term) <= limits.CONDITION_LEAVES else _vague(term) for term in conjuncts(condition)
    ]
    return all_of(terms[: 2 * limits.CONDITION_LEAVES])


def either(alternatives: Iterable[When]) -> When:
    """Return what holds when any one of these does: what they share, then the choice between the rest."""
    distinct = list(dict.fromkeys(alternatives))
    if len(distinct) < 2:
        return distinct[0] if distinct else ()
    shared = tuple(guard for guard in distinct[0] if all(guard in other for other in distinct))
    rests = [
        [guard for guard in each if guard not in shared and guard.kind is not Kind.TRY and not is_way(guard)]
        for each in distinct
    ]
    # A branch with nothing but vague tests makes the whole choice vague.
    if len(rests) > limits.CONDITION_LEAVES or any(set(rest) <= {UNKNOWN, SILENT} for rest in rests):
        return shared + _shared_try(distinct, shared)
    return shared + _shared_try(distinct, shared) + conjuncts(bounded(one_of(map(all_of, rests))))


def one_of(alternatives: Iterable[Condition]) -> Condition:
    """Return `any_of` these, simplified: `a or (not a and b)`, as an `elif` gives it, becomes `a or b`."""
    terms = [list(conjuncts(term)) for term in alternatives]
    # Twice, since shortening one term may let an earlier one be shortened.
    for at, term in [*enumerate(terms)] * 2:
        for other in terms[:at] + terms[at + 1 :]:
            rest = [each for each in other if each not in term]
            if len(rest) == 1 and rest[0].kind not in _VAGUE and (denial := negate(rest[0])) in term:
                term.remove(denial)
    shortest = [term for term in terms if not any(set(other) < set(term) for other in terms)]
    return any_of(map(all_of, shortest))


def tidy(guards: Iterable[Condition]) -> When:
    """Return conditions as they are reported: without markers, repetitions, or those that others imply."""
    found = dict.fromkeys(term for guard in guards for term in conjuncts(_as_reported(guard)))
    kept = [term for term in found if not any(other is not term and _implies(other, term) for other in found)]
    return tuple(kept[-2 * limits.CONDITION_LEAVES :])


def _implies(one: Condition, other: Condition) -> bool:
    """Whether `other` holds wherever `one` does, as far as is plain to see."""
    if other.kind is Kind.ANY:
        return any(term == one or _implies(one, term) for term in other.terms)
    if one.kind is Kind.FAMILY:
        is_wider = other.kind is Kind.FAMILY and set(one.names) < set(other.names)
        return is_wider or (other.op == "!=" and other.name.endswith("_type"))
    if one.kind is not other.kind:
        return False
    if one.kind is Kind.EXISTS:
        return one.name.startswith(f"{other.name}.")
    if one.name != other.name or one.as_text != other.as_text:
        return False
    if one.kind is Kind.OPTION:
        return one.op == "==" and other.op == "!=" and one.value != other.value
    if one.kind is Kind.VERSION and one.op[0] == other.op[0] and one.op[0] in "<>":
        read = str if one.as_text else Version
        return COMPARISONS[one.op[0]](read(one.value), read(other.value))
    return False


@lru_cache(maxsize=4096)
def _as_reported(condition: Condition) -> Condition:
    """Return a condition without the parts that serve only the evaluator."""
    if (
        condition == SILENT
        or is_way(condition)
        or (condition.kind is Kind.NOT and condition.terms[0].kind is Kind.FAMILY)
    ):
        return ALWAYS
    if condition.kind is Kind.FAMILY and condition.name.endswith(AND_OTHERS):
        return ALWAYS if condition.value.endswith(CLASS_OF) else UNKNOWN
    if condition.kind is Kind.FAMILY:
        return Condition(Kind.FAMILY, names=condition.names)
    if condition.kind is Kind.ALL:
        return all_of(map(_as_reported, condition.terms))
    if condition.kind is not Kind.ANY:
        return condition
    terms = list(map(_as_reported, condition.terms))
    if terms and all(term.kind is Kind.FAMILY for term in terms):
        return Condition(Kind.FAMILY, names=tuple(sorted({name for term in terms for name in term.names})))
    found = one_of(terms)
    kinds = {leaf.kind for leaf in found.leaves()}
    is_tangled = _size(found) > 3 and (
        Kind.UNKNOWN in kinds or any(len(term.terms) > 1 for term in found.terms)
    )
    return UNKNOWN if is_tangled and kinds.isdisjoint((Kind.VERSION, Kind.FAMILY, Kind.PARAMETER)) else found


def _shared_try(alternatives: list[When], shared: When) -> When:
    """Return one `try` to stand for all, if each alternative lies in one and they share none."""
    tries = [[guard for guard in each if guard.kind is Kind.TRY] for each in alternatives]
    return (tries[0][-1],) if all(tries) and not set(tries[0]) & set(shared) else ()


def _size(condition: Condition) -> int:
    return len(condition.leaves())


def _vague(condition: Condition) -> Condition:
    """Return what stands for a condition that is too long: its look at a signature, or an unknown test."""
    return next((leaf for leaf in condition.leaves() if leaf.kind is Kind.CHECKED and leaf.value), UNKNOWN)
