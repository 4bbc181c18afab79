"""Which functions could take part in a patch, judged by their words alone."""

from functools import cache

from catalog.scanner.knowledge import Knowledge
from catalog.scanner.outline import Outline, Unit
from catalog.scanner.project import Project

_WRITING = frozenset(
    {"setattr", "delattr", "__setattr__", "MethodType", "__get__", "exec", "meta_path", "import_module"}
    | {"mock", "wrapt", "__dict__", "__import__"}
)
_FINDING = frozenset(
    {"import_module", "__import__", "find_spec", "Version", "__version__", "version", "signature"}
)
_LOOKING = frozenset({"getattr", "hasattr", "environ", "getenv", "modules", "rsplit", "rpartition", "lambda"})
# In lines: the longest function that is taken for a look-up, and for a finder.
_LOOK_UP = 25
_FINDER = 100


class Relevance:
    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        self._project = project
        self._knowledge = knowledge
        self._model_libraries = frozenset(filter(knowledge.is_model_code, knowledge.libraries))
        self.hot_names = cache(self._hot_names)
        self.may_write = cache(self._may_write)
        self.may_find = cache(self._may_find)

    def _may_write(self, unit: Unit) -> bool:
        """It writes to some object other than `self`, or uses a name from a model library."""
        if unit.stores_on or not _WRITING.isdisjoint(unit.words):
            return True
        if "sys" in unit.words and "modules" in unit.words:
            return True
        if "torch" in unit.stores_in or any(
            self._is_outside(each.module, each.level, unit) for each in unit.imports
        ):
            return True
        return not self.hot_names(unit.place.path).isdisjoint(unit.words)

    def _may_find(self, unit: Unit) -> bool:
        """It may return a module, a class, a version test or a replacement."""
        if "return" not in unit.words and "yield" not in unit.words:
            return False
        if unit.is_factory or (unit.length <= _LOOK_UP and not _LOOKING.isdisjoint(unit.words)):
            return True
        hot = self.hot_names(unit.place.path)
        return unit.length <= _FINDER and not (_FINDING.isdisjoint(unit.words) and hot.isdisjoint(unit.words))

    def _hot_names(self, path: str) -> frozenset[str]:
        """The file's top-level names that stand for, or were computed from, something in a model library."""
        outline = self._project.outlines[path]
        own = {name for name in self._model_libraries if self._project.find(name, 0, path) is not None}
        hot = set(self._model_libraries - own)
        for each in outline.top.imports:
            is_mock = each.module.rpartition(".")[2] == "mock" or each.module == "importlib"
            if is_mock or self._is_outside(each.module, each.level, outline.top):
                hot.add(each.binds)
            elif each.name and self._is_passed_on(each.module, each.level, each.name, path):
                hot.add(each.binds)
        return frozenset(_with_variables(outline, hot))

    def _is_passed_on(self, module: str, level: int, name: str, path: str) -> bool:
        """A sibling module imported the name from a model library, or built it from such names."""
        stem = self._project.find(module, level, path)
        file = None if stem is None else self._project.file_of(stem)
        if file is None:
            return False
        outline = self._project.outlines[file]
        imported = {
            each.binds
            for each in outline.top.imports
            if self._is_outside(each.module, each.level, outline.top)
        }
        words = outline.variables.get(name, ())
        return (
            name in imported or not imported.isdisjoint(words) or not self._model_libraries.isdisjoint(words)
        )

    def _is_outside(self, module: str, level: int, unit: Unit) -> bool:
        wanted = self._knowledge.is_model_code(module) or self._knowledge.is_indexed(module)
        return wanted and not level and self._project.find(module, 0, unit.place.path) is None


def _with_variables(outline: Outline, hot: set[str]) -> set[str]:
    for name, words in outline.variables.items():
        if not hot.isdisjoint(words):
            hot.add(name)
    return hot
