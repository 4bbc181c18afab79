"""What a scan asks about the libraries."""

from collections.abc import Collection
from functools import cache

from catalog.resolve.targets import resolve_target
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import Symbol


class Knowledge:
    def __init__(self, index: SymbolIndex, libraries: Collection[str], own: set[str]) -> None:
        self.index = index
        self.libraries = frozenset(libraries) - own
        self.is_own_source = not own.isdisjoint(libraries)
        self.indexed = frozenset(index.libraries()) - own
        self.families = index.families()
        self.symbol = cache(self._symbol)
        self.resolve = cache(lambda owner, attribute: resolve_target(index, owner, attribute))

    def covers(self, dotted: str) -> bool:
        """Whether a name lies in a library whose patches are recorded."""
        return dotted.partition(".")[0] in self.libraries

    def is_model_code(self, dotted: str) -> bool:
        """Like `covers`, less torch, which nearly every function uses."""
        library = dotted.partition(".")[0]
        return library in self.libraries and library != "torch"

    def is_indexed(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self.indexed

    def family(self, model_type: str) -> str | None:
        """The package of a `model_type`, which may name a part of it: `gemma3_text`."""
        name = model_type.replace("-", "_")
        spellings = (name, name.removesuffix("_text"), name.removesuffix("_vision"))
        return next((each for each in spellings if each in self.families), None)

    def canonical(self, dotted: str) -> str:
        return self.symbol(dotted).canonical or dotted

    def _symbol(self, dotted: str) -> Symbol:
        """The name in the newest release that has it."""
        unsure = Symbol(None) if not self.is_indexed(dotted) else None
        for _, found in self.index.symbols(dotted):
            if found.exists:
                return found
            if found.exists is None:
                unsure = unsure or found
        return unsure or Symbol(False)
