"""What is known of single projects that helps to read a paste. It is data: fixtures/project-hints.json."""

from functools import cache

import msgspec

from catalog import locations


class ProjectHints(msgspec.Struct, frozen=True):
    """What helps to recognise one project in a paste."""

    name: str = ""
    config_keys: tuple[str, ...] = ()
    """Keys that tell its training config from another project's."""
    model_keys: tuple[str, ...] = ("model_name_or_path", "model")
    generated_folders: tuple[str, ...] = ()
    """Folders of code that it writes at run time, and that show up in tracebacks."""


class Hints(msgspec.Struct, frozen=True):
    """The content of the shipped file of hints."""

    ambiguous_names: frozenset[str]
    """Names of packages that in a sentence more likely are ordinary words or models."""
    repositories: tuple[ProjectHints, ...]

    def of(self, repository: str) -> ProjectHints:
        """Return the hints for a repository, or the defaults."""
        return next((each for each in self.repositories if each.name == repository), ProjectHints())


@cache
def hints() -> Hints:
    return msgspec.json.decode(locations.SHIPPED_HINTS.read_bytes(), type=Hints)
