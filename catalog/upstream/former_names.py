"""The former names of tokenizers and image processors that transformers 5 still answers to."""

import re
from collections.abc import Callable

from catalog.upstream.bindings import CONVERTERS, SELF, Binding, BindingKind, Trait
from catalog.upstream.cursor import ReleaseCursor
from catalog.upstream.entities import ABSENT, UNKNOWABLE, Entity

_FAST_MODULE = re.compile(r"(\w+\.models\.\w+\.image_processing_(?!pil_)\w+)_fast")
# What such an alias says about itself: it serves `XImageProcessorFast` too.
FAST_MODULE = Binding(BindingKind.MODULE, (Trait.FAST_ALIASES,))


def module_behind(cursor: ReleaseCursor, alias: str) -> Entity:
    """Return the module `image_processing_x` that stands in for `image_processing_x_fast`."""
    if found := _FAST_MODULE.fullmatch(alias):
        library = cursor.binding(cursor.library, SELF, SELF)
        if library and Trait.FAST_ALIASES in library.traits and cursor.binding(found[1], SELF, SELF):
            return Entity(True, found[1], FAST_MODULE, found[1])
    return ABSENT


def class_behind(
    cursor: ReleaseCursor, module: str, name: str, hook: Binding, named: Callable[[str], Entity]
) -> Entity:
    """Return what `hook`, a lazy module's `__getattr__`, gives for a name that is not exported."""
    if not name.endswith(hook.endings):
        return ABSENT
    plain = name.removesuffix("Fast")
    if plain != name:
        return named(f"{module}.{plain}")
    # A tokenizer that is gone is replaced by the one whose converter it shares.
    converter = cursor.binding(f"{cursor.library}.convert_slow_tokenizer", CONVERTERS, name)
    if not (converter and converter.target):
        return ABSENT
    twin = converter.target.lstrip(":").replace("Converter", "Tokenizer")
    found = named(f"{cursor.library}.{twin}") if twin != name else ABSENT
    return found if found.exists else UNKNOWABLE
