"""Keeping lists of conditions short and true."""

from collections.abc import Iterable, Sequence

from catalog.domain.conditions import (
    ALWAYS,
    UNKNOWN,
    Condition,
    Kind,
    all_of,
    any_of,
    conjuncts,
    negate,
)
from catalog.scanner import limits
from catalog.scanner.values import When

# A test that says nothing to a reader, such as "not patched yet". It decides no branch and is never reported.
SILENT = Condition(Kind.UNKNOWN, "silent")

_ABOUT_RELEASES = (Kind.VERSION, Kind.EXISTS, Kind.PARAMETER, Kind.EXCEPT)


def is_impossible(guards: Sequence[Condition]) -> bool:
    families = [set(guard.names) for guard in guards if guard.kind is Kind.FAMILY and not guard.value]
    if families and not set.intersection(*families):
        return True
    present = set(guards)
    return any((guard.kind is Kind.NOT or guard.op) and negate(guard) in present for guard in present)


def concerns_release(condition: Condition) -> bool:
    return any(leaf.kind in _ABOUT_RELEASES for leaf in condition.leaves())


def bounded(condition: Condition) -> Condition:
    """Give up on the alternatives that have grown too long to read."""
    terms = [
        term if _size(term) <= limits.CONDITION_LEAVES else _vague(term) for term in conjuncts(condition)
    ]
    return all_of(terms[: 2 * limits.CONDITION_LEAVES]) if condition.terms else condition


def either(alternatives: Iterable[When]) -> When:
    """What holds when any one of these does: what they share, then the choice between the rest."""
    distinct = list(dict.fromkeys(alternatives))
    if len(distinct) < 2:
        return distinct[0] if distinct else ()
    shared = tuple(guard for guard in distinct[0] if all(guard in other for other in distinct))
    rests = [
        [guard for guard in each if guard not in shared and guard.kind is not Kind.TRY] for each in distinct
    ]
    # A branch with nothing but vague tests makes the whole choice vague.
    if len(rests) > limits.CONDITION_LEAVES or any(set(rest) <= {UNKNOWN, SILENT} for rest in rests):
        return shared + _shared_try(distinct, shared)
    return shared + _shared_try(distinct, shared) + conjuncts(bounded(any_of(map(all_of, rests))))


def tidy(guards: Iterable[Condition]) -> When:
    """Conditions as they are reported."""
    found = [term for guard in guards for term in conjuncts(_spoken(guard))]
    plain = set(found)
    kept = [
        term
        for term in dict.fromkeys(found)
        if not (term.kind is Kind.ANY and any(plain.issuperset(conjuncts(each)) for each in term.terms))
    ]
    return tuple(kept[-2 * limits.CONDITION_LEAVES :])


def _spoken(condition: Condition) -> Condition:
    if condition == SILENT or (condition.kind is Kind.NOT and condition.terms[0].kind is Kind.FAMILY):
        return ALWAYS
    if condition.kind is Kind.FAMILY:
        return Condition(Kind.FAMILY, names=condition.names)
    if condition.kind is Kind.ALL:
        return all_of(map(_spoken, condition.terms))
    if condition.kind is not Kind.ANY:
        return condition
    terms = list(map(_spoken, condition.terms))
    if terms and all(term.kind is Kind.FAMILY for term in terms):
        return Condition(Kind.FAMILY, names=tuple(sorted({name for term in terms for name in term.names})))
    return any_of(terms)


def _shared_try(alternatives: list[When], shared: When) -> When:
    """Each path may have a `try` of its own."""
    tries = [[guard for guard in each if guard.kind is Kind.TRY] for each in alternatives]
    return (tries[0][-1],) if all(tries) and not set(tries[0]) & set(shared) else ()


def _size(condition: Condition) -> int:
    return sum(1 for _ in condition.leaves())


def _vague(condition: Condition) -> Condition:
    return next((leaf for leaf in condition.leaves() if leaf.kind is Kind.CHECKED and leaf.value), UNKNOWN)
