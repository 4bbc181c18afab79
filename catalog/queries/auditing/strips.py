"""The strips of a project's features on a model's page: its newest release over those of transformers."""

from dataclasses import dataclass
from itertools import groupby

from catalog.audit.advice.other_releases import with_families
from catalog.audit.reports.grid import columns
from catalog.audit.reports.strips import StripOutcome, outcomes
from catalog.audit.stacks.focus import Focus
from catalog.formats.pastes.facts import Mention
from catalog.queries.auditing.questions import Question
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.queries.revisions import per_revision
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class StripRun:
    """Consecutive releases with one outcome."""

    outcome: StripOutcome
    start: int
    releases: tuple[str, ...]
    link: str
    """The audit with the last of them."""

    @property
    def style(self) -> str:
        return self.outcome.name.lower()

    @property
    def extent(self) -> str:
        return " to ".join(dict.fromkeys((self.releases[0], self.releases[-1])))


@dataclass(frozen=True, slots=True)
class Strip:
    """One feature's outcomes over the releases of transformers."""

    feature: str
    title: str
    runs: tuple[StripRun, ...]

    @property
    def latest(self) -> StripRun | None:
        """The newest run that the project declares."""
        declared = (each for each in self.runs if each.outcome is not StripOutcome.UNDECLARED)
        return max(declared, key=lambda each: each.start, default=None)


@dataclass(frozen=True, slots=True)
class Strips:
    """The strips of one project for one family."""

    package: str
    """With its release, or without one where only a commit is scanned."""
    releases: list[str]
    """Those that have the model, oldest first."""
    strips: list[Strip]
    unchecked: list[str]
    """The ids of the project's other features."""


def feature_strips(
    repository: str, family: str, store: CatalogScanStore, index: SymbolIndex
) -> Strips | None:
    """Return a project's strips for a family, or None if it was never scanned."""
    name = store.distribution_of(repository)
    return _strips(name, family, store, index) if name else None


@per_revision
def _strips(name: str, family: str, store: CatalogScanStore, index: SymbolIndex) -> Strips | None:
    own = store.releases(name)
    package = store.package(name, own[-1]) if own else store.unreleased(name)
    if package is None:
        return None
    shown = columns(index, [package.scan.source])
    releases = [each for each in with_families(index, [family]) if each in shown]
    found, strips = outcomes(package, family, index, releases), []
    for feature in (each for each in store.features_of(name) if each.id in found):
        runs = []
        for outcome, same in groupby(range(len(releases)), found[feature.id].__getitem__):
            positions = list(same)
            some = tuple(releases[at] for at in positions)
            pins = (Mention(name, package.version), Mention(TRANSFORMERS, some[-1]))
            runs.append(
                StripRun(outcome, positions[0], some, Question(pins, focus=Focus(family, family)).link)
            )
        strips.append(Strip(feature.id, feature.title, tuple(runs)))
    others = [each.id for each in store.features_of(name) if each.id not in found]
    return Strips(str(package) if own else f"{name} at its newest scanned commit", releases, strips, others)
