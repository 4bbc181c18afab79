"""The families that one catalog knows, with the spellings and architectures that it has for each."""

from collections.abc import Iterable

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Location
from catalog.resolve.families import FamilyNames, family_key
from catalog.upstream.index import SymbolIndex


class KnownFamilies(FamilyNames):
    """The families as one catalog's records describe them.

    Unlike the shipped records, these may disagree: a curator can merge one family into another. A package of
    transformers always stands for itself. Any other family gives way to one that has its name as a spelling.
    """

    def __init__(self, index: SymbolIndex, records: Iterable[Json]) -> None:
        super().__init__(index, ())
        self.packages = index.families()
        described = sorted(records, key=lambda record: record["name"])
        self.on_the_hub = {each["name"] for each in described if each.get("location") == Location.HUB}
        claims = {family_key(each["name"]): each["name"] for each in described if each.get("location")}
        for record in described:
            claims |= dict.fromkeys(map(family_key, record.get("spellings", ())), record["name"])
        claims |= {family_key(name): name for name in sorted(self.packages)}
        self.spellings = {key: _last_claimant(name, claims) for key, name in claims.items() if key}
        """The family of each spelling, by its `family_key`."""
        self.architectures = {
            name: self.canonical(record["name"])
            for record in described
            for name in record.get("architectures", ())
        }
        """The family of each architecture that a record names."""

    def of_model_type(self, model_type: str) -> str | None:
        return model_type if model_type in self.packages else self.spellings.get(family_key(model_type))

    def canonical(self, name: str) -> str:
        """Return the family that a name is a spelling of. A name that is none is a family of its own."""
        return self.of_model_type(name) or name

    def distinct(self, names: Iterable[str]) -> list[str]:
        """Return the families that these names stand for, in order and each once."""
        return list(dict.fromkeys(map(self.canonical, names)))


def _last_claimant(name: str, claims: dict[str, str]) -> str:
    """Follow a family to the one that it was merged into. Of a circle, the first name stands for all."""
    passed = [name]
    while (claimant := claims.get(family_key(passed[-1]), passed[-1])) not in passed:
        passed.append(claimant)
    return min(passed[passed.index(claimant) :])
