"""Which family a model type, a class name or a module path stands for."""

import json
import re
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from catalog import locations
from catalog.domain.scan import Json
from catalog.upstream.families import family_of
from catalog.upstream.index import SymbolIndex

# Where serving engines keep one module or package for each model.
_ENGINE_MODULE = re.compile(r"(?:vllm\.model_executor|vllm|sglang\.srt)\.models\.(\w+)")
# What follows the model's name in the name of an architecture.
_HEAD = re.compile(r"(For[A-Z]\w*|LMHeadModel|Model)$")
# What may follow the model's name in the name of one of its classes.
_PART = re.compile(
    r"(Text|Vision|Audio|Flash|Sdpa|Self|Sparse|Decoder|Encoder|Dynamic\w*|Linear\w*|RMS|Layer|Rotary|Moe|MoE)*"
    r"(Attention2?|MLP|Block|Layer|Norm|Embeddings?|Experts|Gate|MoE|Model|Config|Tokenizer|For[A-Z]\w*)"
)


def family_key(name: str) -> str:
    """Return what the spellings of one name share: `qwen3moe` for `Qwen3-MoE` and `qwen3_moe`."""
    return re.sub(r"[\W_]", "", name.lower())


class FamilyNames:
    """The families of transformers, together with those that records such as the shipped ones describe."""

    def __init__(self, index: SymbolIndex, records: Iterable[Json]) -> None:
        self._index = index
        self._packages = index.families()
        self._spellings = {family_key(name): name for name in sorted(self._packages)}
        self._architectures: dict[str, str] = {}
        self._engine_modules: dict[str, str] = {}
        for record in records:
            name = record["name"]
            self._spellings |= {family_key(each): name for each in (name, *record.get("spellings", ()))}
            self._architectures |= dict.fromkeys(record.get("architectures", ()), name)
            self._engine_modules |= dict.fromkeys(record.get("engine_modules", ()), name)
        self.of_class = lru_cache(maxsize=20_000)(self._of_class)

    def of_model_type(self, model_type: str) -> str | None:
        """Return the family that this is a spelling of. A part of a name is none: `qwen` is not `qwen2`."""
        return self._spellings.get(family_key(model_type))

    def of_path(self, dotted: str) -> str | None:
        """Return the family of a name in transformers or in a serving engine."""
        if module := _ENGINE_MODULE.match(dotted):
            return self._engine_modules.get(module[1]) or self.of_model_type(module[1])
        package = family_of(dotted)
        # A project may expect a package under a name that transformers came to use only as a spelling.
        return package if not package or package in self._packages else self.of_model_type(package) or package

    def _of_class(self, name: str) -> str | None:
        """Return the one family that has a class of this bare name, as a model or as a part of one."""
        if name in self._architectures:
            return self._architectures[name]
        families = set(map(family_of, self._index.classes_named(name)))
        if len(families) > 1:
            # Models copy one another's classes, name and all. The one that the name spells is the original.
            spelt = [each for each in families if each and family_key(name).startswith(family_key(each))]
            return max(spelt, key=len, default=None)
        if families:
            # One family happens to have a `TransformerBlock`, but so may any project.
            family = families.pop()
            is_its_own = family and (family_key(name)[:2] == family_key(family)[:2] or _HEAD.search(name))
            return family if is_its_own else None
        # No index has the parts of a Hub model, or those of an engine's.
        for end in range(len(name) - 1, 2, -1):
            if _PART.fullmatch(name, end) and (family := self._of_prefix(name[:end])):
                return family
        return None

    def is_brand(self, family: str) -> bool:
        """Whether other families' names begin with this one's, as `qwen2` and `qwen3_moe` do with `qwen`."""
        key = family_key(family)
        return any(other.startswith(key) and found != family for other, found in self._spellings.items())

    def _of_prefix(self, prefix: str) -> str | None:
        """Return the family whose classes begin so. Case matters: `GLMBlock` is no part of `GlmModel`."""
        defined = self._index.classes_named(f"{prefix}Config")
        if defined:
            return family_of(defined[0])
        named = self.of_model_type(prefix)
        return self._prefixes.get(prefix) or (None if named in self._packages else named)

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        """The family for each beginning of the described architectures' names: `InternLM2`."""
        shared: dict[str, set[str]] = {}
        for name, family in self._architectures.items():
            shared.setdefault(_HEAD.sub("", name), set()).add(family)
        return {prefix: min(found) for prefix, found in shared.items() if len(found) == 1}


@cache
def shipped_families() -> list[Json]:
    """Return the records of `fixtures/families.json`."""
    return list(json.loads(locations.SHIPPED_FAMILIES.read_bytes())["families"])


@lru_cache(maxsize=2)
def shipped_family_names(index: SymbolIndex) -> FamilyNames:
    return FamilyNames(index, shipped_families())
