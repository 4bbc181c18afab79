"""Which features a training config turns on, by their switches."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from catalog.audit.package import FeatureFacts, Package, Switch
from catalog.domain.conditions import HARDWARE_NAMES
from catalog.domain.scan import ScannedPatch
from catalog.domain.vocabulary import Trigger
from catalog.formats.pastes.settings import UNTOLD

ON, OFF, UNKNOWN = "on", "off", "unknown"
_OFF_WORDS = frozenset({"", "0", "false", "no", "off", "null", "none", "~", "disabled"})
_NOT_SET = "is not set"
_MORE_THAN = re.compile(r">(\d+)")

Settings = Mapping[str, Sequence[str]]
"""For each key that is set: `ON`, `OFF` or `UNKNOWN`, and those of the switches' values that it has."""


@dataclass(frozen=True, slots=True)
class FeatureState:
    """Whether a config turns a feature on, and by which key."""

    feature: FeatureFacts
    is_on: bool | None
    """None where the config does not tell."""
    key: str
    """The switch that decides it."""
    reason: str
    """What is said of that key, as the rest of a sentence."""


def reduced(values: Sequence[str], switches: Iterable[Switch]) -> Iterator[str]:
    """Yield all that a key's values mean to its switches, and so nothing that the user wrote."""
    if any(UNTOLD in each for each in values):
        yield UNKNOWN
        return
    yield ON if any(each.lower() not in _OFF_WORDS for each in values) else OFF
    for wanted in dict.fromkeys(each.value for each in switches if each.value):
        if any(_has_value(each, wanted) for each in values):
            yield wanted


def _has_value(given: str, wanted: str) -> bool:
    if limit := _MORE_THAN.fullmatch(wanted):
        return bool(re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,20})?", given)) and float(given) > int(limit[1])
    return given.lower() == wanted.lower()


def state_of(feature: FeatureFacts, settings: Settings) -> FeatureState | None:
    """Return what a config makes of a feature. None for one that no setting switches."""
    if not feature.switches or feature.trigger in (Trigger.CALL, Trigger.UNUSED):
        return None
    first = feature.switches[0]
    deciding = [each for each in feature.switches if each.key == first.key or each.instead]
    if set_switch := next((each for each in deciding if _is_set(each, settings)), None):
        return _state_when_set(feature, set_switch, settings)
    if untold := next((each for each in deciding if UNKNOWN in settings.get(each.key, ())), None):
        return FeatureState(feature, None, untold.name, "has a value that is decided elsewhere")
    if first.key in settings:
        return FeatureState(
            feature, first.off, first.name, f"is not {first.value}" if first.value else "is off"
        )
    if first.name.isupper():
        return FeatureState(feature, None, first.name, "is an environment variable")
    default = feature.on_by_default if feature.trigger == Trigger.OPTION else True
    if default and (
        needed := next((each for each in _further_switches(feature) if each.key not in settings), None)
    ):
        return FeatureState(feature, None, needed.name, "may have to be set")
    return FeatureState(feature, default, first.name, _NOT_SET)


def _further_switches(feature: FeatureFacts) -> list[Switch]:
    """Return the switches that a feature needs besides its first, or that refine it."""
    return [each for each in feature.switches if each.key != feature.switches[0].key and not each.instead]


def _state_when_set(feature: FeatureFacts, switch: Switch, settings: Settings) -> FeatureState:
    """Return the state of a feature whose deciding switch is set.

    It is unknown if a further switch with a value is not set, since that may be needed too, or be met in some
    other way.
    """
    unmet = next(
        (each for each in _further_switches(feature) if each.value and not _is_set(each, settings)), None
    )
    if unmet and not switch.off and not switch.instead:
        return FeatureState(feature, None, unmet.name, f"may have to be {unmet.value} too")
    return FeatureState(feature, not switch.off, switch.name, f"is {switch.value or 'set'}")


def _is_set(switch: Switch, settings: Settings) -> bool:
    """Whether the config gives a switch the value with which it has its effect."""
    return (switch.value or ON) in settings.get(switch.key, ())


def for_the_model(state: FeatureState, package: Package, family: str | None) -> FeatureState:
    """Return the state that a feature has for one model, on hardware that the config does not name."""
    patches = [
        each for each in package.patches if (own := package.feature_of(each)) and own.id == state.feature.id
    ]
    if state.is_on is False:
        return state
    if family and patches and all(each.families and family not in each.families for each in patches):
        return replace(state, is_on=False, reason=f"{state.reason}, but it is for other models")
    if hardware := state.feature.hardware:
        return replace(
            state, is_on=None, reason=f"{state.reason}, but it is only for {HARDWARE_NAMES[hardware]}"
        )
    return state


def passed_on(states: Sequence[FeatureState], features: Iterable[FeatureFacts]) -> Iterator[FeatureState]:
    """Yield the states of the `features` of a project that a config reaches only through these states.

    A key such as `liger_rope` hands its value to that project's `rope`.
    """
    for feature in features:
        if all(each.is_on is False for each in states):
            yield replace(states[0], feature=feature)
        elif feature.switches:
            yield from (
                replace(each, feature=feature)
                for each in states
                if each.key.partition("_")[2] == feature.switches[0].key and each.reason != _NOT_SET
            )


def configured(package: Package, states: Mapping[str, FeatureState]) -> Package:
    """Return the package as if the states, by their features' ids, were its defaults."""
    told = {
        key: replace(each.feature, trigger=Trigger.OPTION, on_by_default=each.is_on, switch=each.key)
        for key, each in states.items()
        if each.is_on is not None
    }

    def feature_of(patch: ScannedPatch) -> FeatureFacts | None:
        feature = package.feature_of(patch)
        return told.get(feature.id, feature) if feature else None

    return Package(package.name, package.version, package.scan, feature_of=feature_of)
