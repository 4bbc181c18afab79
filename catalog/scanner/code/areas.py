"""The parts of a repository that are not its package: examples, scripts and a bundled app."""

from catalog.domain.vocabulary import Area
from catalog.scanner.code.project import Project

_EXAMPLES = frozenset({"example", "examples", "demo", "demos", "tutorial", "tutorials", "notebooks"})
# Inside a package, folders by these names hold code that the package itself runs.
_BESIDE_THE_PACKAGE = {
    **dict.fromkeys(("cookbook", "cookbooks", "docs", "experiments", "recipes", "research"), Area.EXAMPLES),
    **dict.fromkeys(("benchmark", "benchmarks", "bin", "ci", "script", "scripts", "tools"), Area.SCRIPTS),
    **dict.fromkeys(("app", "applications", "apps", "studio", "webui"), Area.APP),
}


def area_of(project: Project, path: str) -> Area | None:
    """Return the area that a file lies in, or None for the package itself."""
    folders = path.split("/")[:-1]
    is_in_package = False
    for depth, folder in enumerate(folders):
        if folder in _EXAMPLES:
            return Area.EXAMPLES
        area = None if is_in_package else _BESIDE_THE_PACKAGE.get(folder)
        if area and (area is not Area.APP or _has_other_code(project, folders[0])):
            return area
        is_in_package |= project.file_of("/".join(folders[: depth + 1])) is not None
    return None


def _has_other_code(project: Project, top: str) -> bool:
    """Whether any folder besides `top` holds code. A project that is nothing but an app bundles none."""
    return any("/" in path and not path.startswith(f"{top}/") for path in project.outlines)
