"""What a scan asks about the libraries."""

import re
from collections.abc import Collection
from functools import cache, cached_property

from catalog.domain.names import library_of
from catalog.resolve.families import shipped_family_names
from catalog.resolve.targets import resolve_target
from catalog.scanner.code.spelling import is_class_name
from catalog.scanner.state.naming import Naming
from catalog.scanner.state.values import Const, InstalledVersion, Ref, Text, Unknown, Value, pattern_of
from catalog.upstream.bindings import ASSIGNED, SELF, SUBMODULE, BindingKind
from catalog.upstream.index import OTHER_IMPLEMENTATIONS, SymbolIndex
from catalog.upstream.symbols import Symbol

_MODEL_CLASS = re.compile(r"\w+(For[A-Z]\w+|Model)")
# Nearly every function uses torch, so its names are no reason to read one.
_EVERYWHERE = {"torch"}


class Knowledge:
    """Answers about the libraries' names, from the symbol index, cached for one scan."""

    def __init__(self, index: SymbolIndex, libraries: Collection[str], own: set[str]) -> None:
        self.index = index
        self.libraries = frozenset(libraries) - own
        self.is_own_source = not own.isdisjoint(libraries)
        self.indexed = frozenset(index.libraries()) - own - _EVERYWHERE
        self.families = index.families()
        self.naming = Naming(index, shipped_family_names(index))
        self.submodule_class = cache(index.submodule_class)
        self.model_classes = cache(self._model_classes)
        self.symbol = cache(self._symbol)
        self.resolve = cache(lambda owner, attribute: resolve_target(index, owner, attribute))

    def covers(self, dotted: str) -> bool:
        """Whether a name lies in a library whose patches are recorded."""
        return dotted.partition(".")[0] in self.libraries

    def is_model_code(self, dotted: str) -> bool:
        """Whether a name lies in a covered library other than torch, which nearly every function uses."""
        library = dotted.partition(".")[0]
        return library in self.libraries and library not in _EVERYWHERE

    def is_indexed(self, dotted: str) -> bool:
        """Whether a name lies in a library of the symbol index, other than torch and the project itself."""
        return dotted.partition(".")[0] in self.indexed

    def is_upstream(self, value: Value) -> bool:
        """Whether a value is an upstream name, a string that spells one, or a version or signature there."""
        if type(value) is Unknown:
            return value.inspected
        if type(value) is Ref:
            return self.is_model_code(value.dotted)
        if type(value) is Const or type(value) is Text:
            text = pattern_of(value)
            return "." in text and self.covers(text)
        return type(value) is InstalledVersion

    def is_worth_noting(self, imported: str) -> bool:
        """Whether an import is kept for the audit. Of torch, only what lies deep enough to move."""
        is_deep = imported.count(".") > 1 and not imported.startswith("torch.nn.")
        return self.is_indexed(imported) or (is_deep and imported.startswith("torch."))

    def family(self, model_type: str) -> str | None:
        """Return the package of a `model_type`, which may name a part of it: `gemma3_text`."""
        family = self.naming.of_model_type(model_type)
        return family if family in self.families else None

    def defines_anywhere(self, name: str, library: str | None = None) -> bool:
        """Whether transformers, one of its companions or this library ever defined a bare name."""
        return any(
            found and found.kind != BindingKind.REFERENCE
            for place, timeline in self.index.database.everywhere(name).items()
            if place.scope != ASSIGNED
            and (library_of(place.module) == library or library_of(place.module) not in OTHER_IMPLEMENTATIONS)
            for _, found in timeline
        )

    def sets_anywhere(self, attribute: str) -> bool:
        """Whether the objects of any indexed class ever had this attribute."""
        return self.index.database.has_name(SUBMODULE + attribute) or self.index.database.has_name(attribute)

    def only_class_with(self, family: str, attributes: set[str]) -> str | None:
        """Return the class of a family whose objects have had all these attributes, if there is just one."""
        if family not in self.families:
            return None
        places = self.index.database.scopes(f"transformers.models.{family}.modeling_{family}")
        fitting = [
            place.dotted()
            for place in places
            if place.scope[:1].isupper() and all(self._ever_had(place.dotted(), name) for name in attributes)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _ever_had(self, owner: str, attribute: str) -> bool:
        return any(span.exists for span in self.index.attribute_history(f"{owner}.{attribute}"))

    def _model_classes(self, family: str) -> list[str]:
        """Return the paths of the classes in a family that are named like whole models."""
        if family not in self.families:
            return []
        places = self.index.database.scopes(f"transformers.models.{family}.modeling_*")
        return [place.dotted() for place in places if _MODEL_CLASS.fullmatch(place.scope)]

    @cached_property
    def class_names(self) -> list[str]:
        """The bare names in transformers that are spelt like a class's."""
        return list(filter(is_class_name, self.index.database.names_in("transformers.*", SELF)))

    def canonical(self, dotted: str) -> str:
        """Return the path at which a name is defined, or the name itself if that is not known."""
        return self.symbol(dotted).canonical or dotted

    def _symbol(self, dotted: str) -> Symbol:
        """Return a name's symbol in the newest release that has it."""
        unsure = Symbol(None) if not self.is_indexed(dotted) else None
        for _, found in self.index.symbols(dotted):
            if found.exists:
                return found
            if found.exists is None:
                unsure = unsure or found
        return unsure or Symbol(False)
