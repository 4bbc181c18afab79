"""Which functions could take part in a patch, judged by their words alone."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from catalog.scanner.code.outline import Assignment, Unit
from catalog.scanner.code.project import Project
from catalog.scanner.state.knowledge import Knowledge

# Words that show that code may write, may find a module or a version, or may look something up.
_WRITING = frozenset(
    {"setattr", "delattr", "__setattr__", "MethodType", "__get__", "exec", "meta_path", "import_module"}
    | {"mock", "wrapt", "__import__", "set_submodule"}
    | {"register_kernel_mapping", "use_kernel_mapping", "replace_kernel_forward_from_hub"}
)
_FINDING = frozenset(
    {"import_module", "__import__", "find_spec", "Version", "__version__", "version", "signature"}
)
_LOOKING = frozenset(
    {"getattr", "hasattr", "environ", "getenv", "modules", "rsplit", "rpartition", "lambda", "import"}
)
_CHANGING = re.compile(
    r"register|patch|kernel_(forward|mapping)|\.(update|setdefault|pop|append|extend|insert|add|remove|discard|clear|__\w+__)$"
)
_REST = re.compile(r"\b(\.[\w{]+)*")
_JOINED = re.compile(r"[\w.]")
_CONTEXT = 80
# A test of a type or of membership, and an annotation.
_ASKED_BEFORE = re.compile(
    r"\b(isinstance|issubclass)\([\w.]+, \(?([\w.]+, )*$|\b(if|and|or|not) [\w.]+ in $|\bOptional\[$"
)
_ASKED_AFTER = re.compile(r" is (not )?None| \| None")
_QUOTED_CLASS = re.compile(r"""["']([A-Z][A-Za-z]\w{3,60})["']""")
_METHOD = re.compile(r"forward|generate|_.*|.*[A-Z].*")
_CLASS_OR_MODULE = re.compile(r"mod|cls|class|type|^_*[A-Z]")
# In lines: the longest function that is taken for a look-up, and for a finder.
_LOOK_UP = 25
_FINDER = 100


class Relevance:
    """Cheap tests on a unit's words, which spare the evaluator most of a project."""

    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        self._project = project
        self._knowledge = knowledge
        self._model_libraries = frozenset(filter(knowledge.is_model_code, knowledge.libraries))
        self.hot_names = cache(self._hot_names)
        self._imported = cache(self._imported_from_outside)
        self._bound_by_imports = cache(lambda unit: {each.binds for each in unit.imports})
        self._quoted_classes = cache(self._classes_in_quotes)
        self.is_seed = cache(self._is_seed)
        self.may_write = cache(self._may_write)
        self.may_find = cache(self._may_find)
        self.names_a_library = cache(self._names_a_library)

    @cached_property
    def naming_decorators(self) -> frozenset[str]:
        """The functions that may name a patch's target after what they decorate."""
        return frozenset(
            unit.name
            for outline in self._project.outlines.values()
            for unit in outline.functions
            if len(unit.parameters) == 1
            and not unit.owner
            and "__name__" in unit.words
            and self.is_seed(unit)
        )

    def _is_seed(self, unit: Unit) -> bool:
        """Whether a unit may hold a patch or an import by itself, whoever calls it."""
        if not _WRITING.isdisjoint(unit.words) or ("sys" in unit.words and "modules" in unit.words):
            return True
        if unit.imports and any(self._is_outside(each.module, each.level, unit) for each in unit.imports):
            return True
        if unit.stores_in and ("__dict__" in unit.words or "vars" in unit.words):
            return True
        if unit.stores or unit.stores_in:
            outline = self._project.outlines[unit.place.path]
            top = outline.top
            imported = self._bound_by_imports(top) | self._bound_by_imports(unit)
            if any(not unit.name or each.root in outline.variables for each in unit.stores):
                return True
            if not imported.isdisjoint(unit.stores_in) or any(
                _may_patch(each, unit, top, imported) for each in unit.stores
            ):
                return True
        if not self._quoted_classes(unit.place.path).isdisjoint(unit.words):
            return True
        hot = self.hot_names(unit.place.path).intersection(unit.words)
        if unit.stores and "isinstance" in unit.words and hot - self._model_libraries:
            return True  # it may swap a part of a model whose class it tests
        return bool(hot) and any(self._is_handled(name, unit) for name in hot)

    def _may_write(self, unit: Unit) -> bool:
        """Whether a unit is a seed, or may write to what a caller gives it."""
        roots = unit.stores_in.union(each.root for each in unit.stores) if unit.stores else unit.stores_in
        return self.is_seed(unit) or not roots.isdisjoint(unit.parameters[bool(unit.owner) :])

    def _is_handled(self, name: str, unit: Unit) -> bool:
        """Whether the unit does more with an upstream name than call it or ask about it."""
        if not unit.name:
            return True
        text = "\n".join(self._project.lines(unit.place.path)[unit.body])
        if name not in text:
            return True  # it is a parameter's default
        # A library that the file does not import is only a word, unless a dotted name begins with it.
        is_word = name in self._model_libraries and name not in self._imported(unit.place.path)
        for before, path, after in _uses(text, name):
            if after.startswith("("):
                if _CHANGING.search(name + path):
                    return True
            elif (
                not (is_word and not path)
                and not _ASKED_BEFORE.search(before)
                and not _ASKED_AFTER.match(after)
            ):
                return True
        return False

    def _may_find(self, unit: Unit) -> bool:
        """Whether a function may return a module, a class, a version test or a replacement."""
        if "return" not in unit.words and "yield" not in unit.words:
            return False
        if unit.is_factory or (unit.length <= _LOOK_UP and not _LOOKING.isdisjoint(unit.words)):
            return True
        hot = self.hot_names(unit.place.path)
        return unit.length <= _FINDER and not (_FINDING.isdisjoint(unit.words) and hot.isdisjoint(unit.words))

    def _names_a_library(self, path: str) -> bool:
        """Whether a file has a covered library's name, or `model`, among its words."""
        words = self._knowledge.libraries | {"model"}
        return any(not words.isdisjoint(unit.words) for unit in self._project.outlines[path].units)

    def _classes_in_quotes(self, path: str) -> frozenset[str]:
        """Return the models' classes that a file names in strings, as tables and registries do."""
        if self._knowledge.is_own_source:
            return frozenset()
        names = (
            set(_QUOTED_CLASS.findall(self._project.texts[path])) - self._project.outlines[path].top.defines
        )
        return frozenset(filter(self._knowledge.naming.of_class, names))

    def _hot_names(self, path: str) -> frozenset[str]:
        """Return a file's top-level names that stand for, or were computed from, a model library's."""
        outline = self._project.outlines[path]
        hot = set(self._model_libraries)
        for each in outline.top.imports:
            is_mock = each.module.rpartition(".")[2] == "mock" or each.module == "importlib"
            if (
                is_mock
                or self._is_outside(each.module, each.level, outline.top)
                or (each.name and self._is_passed_on(each.module, each.level, each.name, path))
            ):
                hot.add(each.binds)
        for name, words in outline.variables.items():
            if not hot.isdisjoint(words):
                hot.add(name)
        return frozenset(hot)

    def _is_passed_on(self, module: str, level: int, name: str, path: str) -> bool:
        """Whether a sibling module imported the name from a model library, or built it from such names."""
        stem = self._project.find(module, level, path)
        file = None if stem is None else self._project.file_of(stem)
        if file is None:
            return False
        imported, words = self._imported(file), self._project.outlines[file].variables.get(name, ())
        return (
            name in imported or not imported.isdisjoint(words) or not self._model_libraries.isdisjoint(words)
        )

    def _imported_from_outside(self, path: str) -> set[str]:
        top = self._project.outlines[path].top
        return {each.binds for each in top.imports if self._is_outside(each.module, each.level, top)}

    def _is_outside(self, module: str, level: int, unit: Unit) -> bool:
        """Whether an import leads to a model library, and not to a module of the project."""
        wanted = self._knowledge.is_model_code(module) or self._knowledge.is_indexed(module)
        return wanted and not level and self._project.find(module, 0, unit.place.path) is None


def _uses(text: str, name: str) -> Iterator[tuple[str, str, str]]:
    """Yield, for each use of a name, what precedes it, its attributes, and what follows."""
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        before = text[max(start - _CONTEXT, 0) : start]
        if (rest := _REST.match(text, end)) and not _JOINED.match(before[-1:]):
            yield before, rest[0], text[rest.end() : rest.end() + _CONTEXT]
        start = text.find(name, end)


def _may_patch(store: Assignment, unit: Unit, top: Unit, imported: set[str]) -> bool:
    """Whether an assignment to an attribute may be a patch. Most set a number on some local object."""
    if store.root in imported or _CLASS_OR_MODULE.search(store.root) or _METHOD.fullmatch(store.attribute):
        return True
    is_code = store.value in ("lambda", "partial") or any(
        store.value in names for names in (unit.defines, top.defines, imported)
    )
    return is_code or (store.root in unit.parameters and store.value in unit.parameters)
