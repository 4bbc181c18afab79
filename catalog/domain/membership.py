"""Which feature a patch belongs to, and what it takes from it."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from catalog.domain.features import claims, pattern_of
from catalog.domain.grouping import grouped
from catalog.domain.paths import package_path
from catalog.domain.scan import Json


class KnownFeatures:
    """The features that patches can join."""

    def __init__(self, features: Iterable[Json]) -> None:
        self.by_id = {feature["id"]: feature for feature in features}
        self._by_repository = grouped(self.by_id.values(), lambda feature: feature["repository"])
        self._by_file: dict[tuple[str, str], list[Json]] = {}

    def named(self, feature_id: str | None, repository: str) -> Json | None:
        """Return the feature with this id, unless it is another project's."""
        feature = self.by_id.get(feature_id)
        return feature if feature and feature["repository"] == repository else None

    def claiming(self, patch: Json) -> list[Json]:
        """Return every feature whose rules claim a patch."""
        if patch["repository"] not in self._by_repository:
            return []
        file = patch["repository"], patch["path"]
        if file not in self._by_file:
            self._by_file[file] = list(self._narrowed(*file))
        return [self.by_id[each["id"]] for each in self._by_file[file] if claims(each, patch)]

    def of(self, patch: Json) -> Json | None:
        """Return the feature that a patch names, or else the only one that claims it."""
        if named := self.named(patch["feature"], patch["repository"]):
            return named
        claiming = self.claiming(patch)
        return claiming[0] if len(claiming) == 1 else None

    def _narrowed(self, repository: str, path: str) -> Iterator[Json]:
        """Yield the features that could claim a patch in this file, with the rest of their rules."""
        spellings = {path, package_path(path)}
        for feature in self._by_repository[repository]:
            rules = [
                {field: given for field, given in rule.items() if field != "path"}
                for rule in feature["rules"]
                if any(map(pattern_of(rule.get("path", "*")).match, spellings))
            ]
            if rules:
                yield feature | {"rules": rules}


def feature_facts(feature: Json | None, patch: Json) -> Json:
    """Return what a patch takes from its feature. Without one, the scanned ways in are its switches."""
    if feature is None:
        options = [option["name"] for option in patch["options"] or ()]
        found = patch["switches"] or [*options, *(patch["entry_points"] or ())]
        return {"feature": None, "switches": list(dict.fromkeys(found))}
    names = (name for switch in feature["switches"] for name in _spelt_out(switch["name"], patch))
    return {
        "feature": feature["id"],
        "purpose": feature["purpose"],
        "trigger": feature["trigger"],
        "hardware": feature["hardware"] or patch["hardware"],
        "switches": list(dict.fromkeys(names)),
    }


def _spelt_out(switch: str, patch: Json) -> list[str]:
    """Return a switch's name, or for a series of functions those of them that lead to this patch."""
    if "*" not in switch:
        return [switch]
    owner, dot, pattern = switch.rpartition(".")
    functions = [patch["function"] or "", *(patch["entry_points"] or ())]
    parts = (part for function in functions for part in function.split("."))
    found = [owner + dot + part for part in parts if part and fnmatchcase(part, pattern)]
    # An imported row has its switches spelt out already.
    return found + [name for name in patch["switches"] if fnmatchcase(name, switch)]
