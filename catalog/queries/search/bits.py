"""A set of positions as an integer with one bit for each: `&` narrows it, and `bit_count` counts it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

Bits = int

_ONE = ord("1")
_DIGIT_TO_FLAG = bytes.maketrans(b"01", b"\0\1")


def to_bits(positions: Iterable[int], size: int) -> Bits:
    """Return the set of these positions, which are below `size`."""
    # Parsing binary digits takes linear time, whereas setting bit after bit would copy the integer each time.
    digits = bytearray(b"0") * (size + 1)
    for position in positions:
        digits[position] = _ONE
    return int(digits[::-1], 2)


def to_flags(bits: Bits, size: int) -> bytes:
    """Return a byte for each position, 1 where it is in the set, as `itertools.compress` takes them."""
    return f"{bits:0{size}b}".encode()[::-1].translate(_DIGIT_TO_FLAG)


def to_positions(bits: Bits) -> Iterator[int]:
    """Yield the positions in a set, in ascending order."""
    flags, position = to_flags(bits, 0), -1
    while (position := flags.find(1, position + 1)) >= 0:
        yield position


def positions_by_key(keys_at: Iterable[Iterable[str]]) -> dict[str, Sequence[int]]:
    """Return the positions at which each key occurs, given the keys at each position."""
    found: dict[str, array[int]] = defaultdict(lambda: array("I"))
    for position, keys in enumerate(keys_at):
        for key in keys:
            found[key].append(position)
    return dict(found)
