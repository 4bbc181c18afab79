"""A feature's line to copy, fitted to one model."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from catalog.domain.search import fold


def fitted_usage(usage: str, switches: Iterable[str], spelt: Collection[str], family: str) -> str | None:
    """Return the line with the model's own function in place of another of the same series.

    A switch with `*` is a series, and `spelt` are the switches of the model's patches. The answer is None
    where they do not tell which function is the model's, so that the line may be another model's.
    """
    for series in (name.rpartition(".")[2] for name in switches if "*" in name):
        own = {word for name in spelt if fnmatchcase(word := name.rpartition(".")[2], series)}
        named = {word for word in own if fold(word) == fold(series.replace("*", family))} or own
        for word in {word for word in re.findall(r"\w+", usage) if fnmatchcase(word, series)} - named:
            if len(named) != 1:
                return None
            usage = re.sub(rf"\b{word}\b", min(named), usage)
    return usage
