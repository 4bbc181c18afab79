"""Which architecture or family a name stands for, however people type it."""

from dataclasses import dataclass

from catalog.domain.grouping import grouped
from catalog.domain.search import spelling_key
from catalog.models import Architecture, Family
from catalog.queries.families import current_families
from catalog.queries.revisions import per_revision
from catalog.resolve.model_names import ModelName, read_model_name

_QUOTES = " \t\"'`“”‘’,"  # as a name is copied from config.json or from prose


@dataclass(frozen=True, slots=True)
class NamedModel:
    """The architecture or family that a typed text stands for."""

    typed: str
    architecture: str | None
    """None where the text names a whole family."""
    family: str | None
    checkpoint: ModelName | None = None
    """Set where the text is a Hub id or an everyday name."""

    @property
    def name(self) -> str:
        """Its name in the catalog, which stands for this very model again."""
        return self.architecture or self.family or ""

    @property
    def guessed(self) -> bool:
        return bool(self.checkpoint and self.checkpoint.guessed)

    @property
    def narrowed(self) -> dict[str, str]:
        """The filter that gives its patches."""
        return {"architecture" if self.architecture else "family": self.name}

    @property
    def is_spelling(self) -> bool:
        """Whether the text is another name for a family, and not just its name in other letters."""
        return not self.architecture and spelling_key(self.typed.replace("-", "")) != spelling_key(self.name)


class _CataloguedNames:
    """The names of the catalog's architectures, each with its family, and of its families."""

    def __init__(self) -> None:
        rows = Architecture.objects.order_by("-prominence", "name").values_list("name", "family")
        self.architectures: dict[str, str | None] = dict(rows)
        self.spellings = grouped(self.architectures, spelling_key)
        self.families = set(Family.objects.filter(spelling_of="").values_list("name", flat=True))


@per_revision
def _catalogued() -> _CataloguedNames:
    return _CataloguedNames()


def catalogued_model(text: str) -> NamedModel | None:
    """Return the architecture or family that a text is the name or a spelling of."""
    name = text.strip(_QUOTES)
    if not name or "/" in name:
        return None
    known = _catalogued()
    if name in known.architectures:
        return NamedModel(name, name, known.architectures[name])
    for family in current_families().distinct([name, name.lower()]):
        if family in known.families:
            return NamedModel(name, None, family)
    alike = known.spellings.get(spelling_key(name))
    return NamedModel(name, alike[0], known.architectures[alike[0]]) if alike else None


def named_model(text: str) -> NamedModel | None:
    """Return what an architecture's or family's name, a Hub id, a URL or an everyday name stands for."""
    if found := catalogued_model(text):
        return found
    name = text.strip(_QUOTES)
    checkpoint = read_model_name(name) if name else None
    if checkpoint is None or checkpoint.architecture not in _catalogued().architectures:
        return None
    family = _catalogued().architectures[checkpoint.architecture]
    return NamedModel(name, checkpoint.architecture, family, checkpoint)
