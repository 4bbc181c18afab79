"""A project's files, and which of them an import leads to."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from posixpath import dirname

from catalog.domain.scan import Skipped
from catalog.scanner import limits
from catalog.scanner.code.outline import Import, Outline, Place, Unit, outline_of
from catalog.scanner.code.syntax import Def, Unparsable, code_lines, parse_body, parse_file, shed_bodies
from catalog.sources.decoding import decode_source
from catalog.sources.layout import PACKAGE_ROOTS
from catalog.sources.source import File

_INIT = "__init__.py"
# A name that more units than this mention is looked for only near its definition.
_COMMON_NAME = 30


class Project:
    """The parsed files of one source.

    A module is named by its stem: `pkg/mod` for `pkg/mod.py` and for the folder `pkg/mod/`.
    """

    def __init__(self, paths: Iterable[str], libraries: Collection[str]) -> None:
        self.outlines: dict[str, Outline] = {}
        self.texts: dict[str, str] = {}
        self.skipped: set[Skipped] = set()
        self._libraries = libraries
        self._trees: dict[str, ast.Module] = {}
        self._source_size = 0
        self.lines = lru_cache(maxsize=256)(self._lines)
        self.files_loading = cache(self._files_loading)
        self.packages_imported = cache(self._packages_imported)
        self._found: dict[tuple[str, int, str], str | None] = {}
        self._files = {stem_of(path): path for path in sorted(paths, key=lambda path: path.endswith(_INIT))}
        self._stems = {stem for file in self._files for stem in _with_parents(file)} | {""}
        self._roots: dict[str, list[str]] = defaultdict(list)
        for stem in sorted(self._stems):
            folder, _, name = stem.rpartition("/")
            self._roots[name].append(folder)

    def add(self, file: File | Skipped) -> None:
        """Parse and outline a file, or record why it is skipped."""
        if isinstance(file, Skipped):
            self.skipped.add(file)
            return
        try:
            tree, text = parse_file(decode_source(file.data))
        except Unparsable as error:
            self.skipped.add(Skipped(file.path, str(error)))
            return
        self.texts[file.path] = text
        self.outlines[file.path] = outline_of(file.path, tree, text)
        self._trees[file.path] = tree
        self._source_size += len(text)
        if self._source_size > limits.KEPT_SOURCE_BYTES:
            shed_bodies(tree)

    def take_tree(self, path: str) -> ast.Module:
        return self._trees[path]

    def body_of(self, function: Def, path: str) -> list[ast.stmt]:
        """Return a function's statements, parsing them again if they were dropped to save memory."""
        if not function.body:
            function.body = parse_body(function, self.texts[path])
        return function.body

    def file_of(self, stem: str) -> str | None:
        """Return a module's path.

        None for a folder without `__init__.py`, and for a file that could not be read.
        """
        path = self._files.get(stem)
        return path if path in self.outlines else None

    def child(self, stem: str, dotted: str) -> str | None:
        """Return the stem of a module inside a package, if the project has it."""
        found = f"{stem}/{dotted.replace('.', '/')}".strip("/")
        return found if found in self._stems else None

    def find(self, module: str, level: int, importer: str) -> str | None:
        """Return the stem that an import in the file `importer` leads to, if it stays inside the project."""
        key = module, level, importer.rpartition("/")[0]
        if key not in self._found:
            self._found[key] = self._find(module, level, importer)
        return self._found[key]

    def _find(self, module: str, level: int, importer: str) -> str | None:
        if level:
            folder = importer
            for _ in range(level):
                folder = dirname(folder)
            return self.child(folder, module)
        top = module.partition(".")[0]
        roots = [root for root in self._roots.get(top, ()) if self._is_root(root, top, importer)]
        roots.sort(key=lambda root: (not importer.startswith(root), len(root)))
        found = next(filter(None, (self.child(root, module) for root in roots)), None)
        # A bare folder that shares a library's name does not hide the library.
        if found is not None and top in self._libraries and found not in self._files:
            return None
        if found is None and self.file_of("") and top not in self._libraries and "." in module:
            # The folder is itself a package, whose name its files use.
            return self.child("", module.partition(".")[2]) if top == self._own_name else None
        return found

    def dotted(self, stem: str) -> str:
        """Return the name by which a module is imported."""
        root = next((root for root in reversed(PACKAGE_ROOTS) if stem.startswith(root)), "")
        return stem.removeprefix(root).replace("/", ".")

    def loaded_by(self, found: Import, importer: str) -> Iterator[str]:
        """Yield the files that an import loads, with the packages above them."""
        stem = self.find(found.module, found.level, importer)
        if stem is not None:
            deepest = (self.child(stem, found.name) if found.name else None) or stem
            yield from self.files_loading(deepest)

    def _files_loading(self, stem: str) -> list[str]:
        """Return a module's file and those of the packages above it."""
        return list(filter(None, map(self.file_of, _with_parents(stem))))

    def _lines(self, path: str) -> list[str]:
        return code_lines(self.texts[path])

    def unit_at(self, place: Place) -> Unit | None:
        return self._units.get(place)

    def mentioning(self, unit: Unit) -> list[Unit]:
        """Return the units that may call a function or import a module, judged by their words."""
        path = unit.place.path
        if not unit.name:
            named = self._mentions.get(stem_of(path).rpartition("/")[2], [])
            return list(dict.fromkeys([*self._importers[path], *(named if len(named) < 4 else [])]))
        name = (
            unit.owner
            if unit.owner and unit.name.startswith("__") and unit.name.endswith("__")
            else unit.name
        )
        tables = [
            key for key, words in self.outlines[path].variables.items() if name in words and key != "__all__"
        ]
        found = [
            each for word in [name, *tables] for each in self._mentions.get(word, ()) if each is not unit
        ]
        if len(found) > _COMMON_NAME and unit.owner:
            found = [each for each in found if each.place.path == path or unit.owner in each.words]
        renamed = [each for user in found for each in self._users_of_alias(user, name)]
        return list(dict.fromkeys(found + renamed))

    def naming(self, name: str, path: str) -> list[Unit]:
        """Return the units whose words hold the name, or an alias, of a function or class in a file."""
        found = self._mentions.get(name, [])
        if len(found) > _COMMON_NAME:
            near = {path, *(unit.place.path for unit in self._importers[path])}
            found = [unit for unit in found if unit.place.path in near]
        return list(
            dict.fromkeys(found + [each for user in found for each in self._users_of_alias(user, name)])
        )

    def is_exported(self, name: str, path: str) -> bool:
        """Whether a top-level package of the project offers this function of a file to its users."""
        return any(
            "." not in self.dotted(stem_of(init)) for init in self._offering(name, path) if init != path
        )

    def is_offered(self, name: str, path: str) -> bool:
        """Whether any package around a file offers this name of it."""
        return bool(self._offering(name, path)) or path.endswith(_INIT)

    def is_behind_exports(self, path: str) -> bool:
        """Whether a package around a file offers names of its own modules, so that users need not dig."""
        inits = (file for file in self.files_loading(stem_of(path)) if file.endswith(_INIT))
        return any(
            each.name and self.find(each.module, each.level, init) is not None
            for init in inits
            for each in self.outlines[init].top.imports
        )

    def is_quoted(self, name: str) -> bool:
        """Whether a name ends some string, as it does where code is looked up by name."""
        paths = {unit.place.path for unit in self._mentions.get(name, ())}
        return any(f'{name}"' in self.texts[path] or f"{name}'" in self.texts[path] for path in paths)

    def _offering(self, name: str, path: str) -> list[str]:
        """Return the `__init__.py` files around a file that import a name, or list it for a lazy import."""
        return [
            init
            for unit in self._mentions.get(name, ())
            if not unit.name and (init := unit.place.path).endswith(_INIT) and path.startswith(dirname(init))
            if f'"{name}"' in self.texts[init] or any(each.name == name for each in unit.imports)
        ]

    def classes_with(self, member: str) -> list[Place]:
        """Return the classes that have a method by this name, or store something under it on `self`."""
        found = []
        for path, outline in self.outlines.items():
            if member in self.texts[path]:
                stores = f"self.{member} = " in self.texts[path]
                units = (unit for unit in outline.functions if unit.owner in outline.classes)
                found += [
                    outline.classes[unit.owner]
                    for unit in units
                    if unit.name == member or (stores and unit.name == "__init__" and member in unit.words)
                ]
        return found

    def _packages_imported(self, path: str) -> frozenset[str]:
        imports = (each for unit in self.outlines[path].units for each in unit.imports if not each.level)
        return frozenset(each.module.partition(".")[0] for each in imports)

    def defines(self, name: str, path: str) -> bool:
        """Whether a file defines a function or class by this name."""
        return name in self.outlines[path].top.defines

    def place_named(self, text: str, writer: str) -> Place | None:
        """Return the module, function or class that a string in the file `writer` names, if only one fits."""
        module, _, name = text.replace(":", ".").rpartition(".")
        if not name.isidentifier():
            return None
        if module and (stem := self.find(text.lstrip("."), len(text) - len(text.lstrip(".")), writer)):
            return Place(file) if (file := self.file_of(stem)) else None
        places = self._definitions.get(name, [])
        if module:
            places = [each for each in places if stem_of(each.path).endswith(module.rpartition(".")[2])]
        return (
            places[0] if len(places) == 1 and (module or not name.isalpha() or not name.islower()) else None
        )

    def _users_of_alias(self, importer: Unit, name: str) -> list[Unit]:
        """Return the functions in the importer's file that use a name which it imports under an alias."""
        aliases = {each.binds for each in importer.imports if each.name == name != each.binds}
        functions = self.outlines[importer.place.path].functions if aliases else []
        return [unit for unit in functions if not aliases.isdisjoint(unit.words)]

    def _is_root(self, root: str, top: str, importer: str) -> bool:
        """Whether the file `importer` may find the top-level package `top` in the folder `root`."""
        if top in self._libraries:
            return f"{root}/".lstrip("/") in PACKAGE_ROOTS and not self._is_package(root)
        if self._is_package(root):
            return root == dirname(importer) and root == ""
        return (
            not root or importer.startswith(f"{root}/") or self._is_package(f"{root}/{top}") or root == "src"
        )

    def _is_package(self, stem: str) -> bool:
        return self._files.get(stem, "").endswith(_INIT)

    @cached_property
    def _own_name(self) -> str | None:
        """The name by which the files import the root folder, where that is itself a package."""
        votes = [
            each.module.partition(".")[0]
            for outline in self.outlines.values()
            for each in outline.top.imports
            if not each.level and "." in each.module and self.child("", each.module.partition(".")[2])
        ]
        return max(sorted(set(votes) - set(self._libraries)), key=votes.count, default=None)

    @cached_property
    def _units(self) -> dict[Place, Unit]:
        return {unit.place: unit for outline in self.outlines.values() for unit in outline.units}

    @cached_property
    def _definitions(self) -> dict[str, list[Place]]:
        found = defaultdict(list)
        for outline in self.outlines.values():
            functions = ((unit.name, unit.place) for unit in outline.functions if not unit.owner)
            for name, place in (*functions, *outline.classes.items()):
                found[name].append(place)
        return found

    @cached_property
    def _mentions(self) -> dict[str, list[Unit]]:
        """For each name that the project defines, the units that have it among their words."""
        names = {name for unit in self._units.values() for name in (unit.name, unit.owner)} | set(self._roots)
        names.update(
            name for outline in self.outlines.values() for name in (*outline.variables, *outline.classes)
        )
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self._units.values():
            for word in names.intersection(unit.words):
                found[word].append(unit)
        return found

    @cached_property
    def _importers(self) -> dict[str, list[Unit]]:
        """For each file, the units in other files whose imports load it."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self._units.values():
            for each in unit.imports:
                for path in self.loaded_by(each, unit.place.path):
                    if path != unit.place.path and found[path][-1:] != [unit]:
                        found[path].append(unit)
        return found


def stem_of(path: str) -> str:
    """Return the stem of a file's module: `pkg` for `pkg/__init__.py`, and `pkg/mod` for `pkg/mod.py`."""
    return dirname(path) if path.rpartition("/")[2] == _INIT else path.removesuffix(".py")


def _with_parents(stem: str) -> Iterator[str]:
    """Yield a stem, then those of the folders above it."""
    while stem.strip("/"):
        yield stem
        stem = dirname(stem)
