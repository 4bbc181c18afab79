"""The data that all rules and all frames of one scan share."""

from catalog.domain.conditions import Condition
from catalog.domain.scan import Skipped
from catalog.scanner.code.outline import Place
from catalog.scanner.code.project import Project
from catalog.scanner.state.facts import Facts
from catalog.scanner.state.guards import way
from catalog.scanner.state.helpers import Helpers
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.relevance import Relevance


class ScanState:
    """One scan's project, what is known of the libraries, and what has been found so far."""

    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        self.project = project
        self.knowledge = knowledge
        self.relevance = Relevance(project, knowledge)
        self.facts = Facts()
        self.helpers = Helpers(project, knowledge)
        self.resolving: set[tuple[str, str]] = set()
        """The stems and names that are being looked up, so that imports which run in circles end."""
        self.steps = 0
        """The steps of all finished runs."""
        self._forks = 0

    def fork(self, count: int) -> list[Condition]:
        """Return a new marker for each of `count` branches that exclude each other."""
        self._forks += 1
        return [way(self._forks, number) for number in range(count)]

    def note_cut(self, place: Place, why: str) -> None:
        """Report a file as read only in part."""
        what = f"the code at line {place.line}" if place.line else "its top level"
        self.project.skipped.add(Skipped(place.path, f"read only in part: {what} {why}"))
