"""The hardware that conditions confine a write to."""

from collections.abc import Iterable

from catalog.domain.conditions import Condition, Kind
from catalog.domain.vocabulary import Hardware

# Packages that can be imported only where there is such a device.
DRIVERS = {
    "torch_npu": Hardware.NPU,
    "mindspeed": Hardware.NPU,
    "habana_frameworks": Hardware.HPU,
    "torch_neuronx": Hardware.NEURON,
    "neuronx_distributed": Hardware.NEURON,
}


def hardware_of(conditions: Iterable[Condition]) -> Hardware | None:
    """Return the only hardware on which all of these conditions can hold, if there is one."""
    return next(filter(None, map(_required, conditions)), None)


def _required(condition: Condition) -> Hardware | None:
    match condition.kind:
        case Kind.HARDWARE:
            return Hardware(condition.name)
        case Kind.EXISTS:
            return DRIVERS.get(condition.name.partition(".")[0])
        case Kind.ALL:
            return hardware_of(condition.terms)
        case Kind.ANY if len(found := set(map(_required, condition.terms))) == 1:
            return found.pop()
    return None
