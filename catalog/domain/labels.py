"""What pages call the values of a filter, where the value itself would not be understood."""

from catalog.domain.conditions import HARDWARE_NAMES
from catalog.domain.vocabulary import Evidence, Trigger, Upstream

_LABELS: dict[str, dict[str, str]] = {
    "family": {"none": "no family"},
    "library": {"none": "unresolved"},
    "upstream": {Upstream.PRESENT: "target exists", Upstream.NEVER: "added by the patch"},
    "evidence": {Evidence.LISTED: "listed only"},
    "feature": {"none": "no feature"},
    "purpose": {"none": "not known"},
    "hardware": {
        "none": "any hardware",
        **{value: f"only {name.removeprefix('the ')}" for value, name in HARDWARE_NAMES.items()},
    },
    "trigger": {
        Trigger.IMPORT: "on import",
        Trigger.OPTION: "by an option",
        Trigger.CALL: "when called",
        Trigger.UNUSED: "unused code",
        "none": "not known",
    },
}


def label_of(name: str, value: str) -> str:
    """Return the words for one value of the filter `name`."""
    return _LABELS.get(name, {}).get(value, str(value))
