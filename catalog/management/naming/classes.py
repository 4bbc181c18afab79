"""The architectures that a model name may lead to."""

from collections import defaultdict
from collections.abc import Iterable

from packaging.version import Version

from catalog.domain.scan import Json
from catalog.upstream.index import SymbolIndex

# Encoders and translators also have a causal head, which none of their checkpoints use, so it comes later.
_HEADS = ("ForConditionalGeneration", "ForMaskedLM", "MTModel", "ForCausalLM", "LMHeadModel", "Model")


class KnownClasses:
    """Each architecture's family, and the main class that stands for each family."""

    def __init__(self, index: SymbolIndex, records: Iterable[Json]) -> None:
        self.families = {
            name: record["name"] for record in records for name in record.get("architectures", ())
        }
        self.families |= {name: found.family for name, found in index.model_classes().items()}
        last_releases = {name: Version(found.last) for name, found in index.model_classes().items()}
        members = defaultdict(list)
        for name, family in sorted(self.families.items(), key=lambda item: (_head_rank(item[0]), item[0])):
            members[family].append(name)
        # The first of those that lasted longest in transformers, where it has any.
        self.main = {
            family: max(names, key=lambda name: last_releases.get(name, Version("0")))
            for family, names in members.items()
        }


def _head_rank(name: str) -> tuple[int, int]:
    """Order classes by their head, and a whole model before its parts: `CLIPModel`, `CLIPTextModel`."""
    return next((rank for rank, head in enumerate(_HEADS) if name.endswith(head)), len(_HEADS)), len(name)
