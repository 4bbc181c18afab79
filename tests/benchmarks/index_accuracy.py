"""Compare the index with `getattr` on an installed library. Unlike the product, this imports it.

Run it with a Python that has the library and its dependencies:

    python -m tests.benchmarks.index_accuracy transformers [--index FILE] [--show 40]
"""

import argparse
import importlib
import importlib.metadata
import inspect
import random
import sqlite3
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

from catalog import locations
from catalog.upstream.bindings import SUBMODULE
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import open_index

INHERITED_PER_CLASS = 6
# Scripts that do their work on import, and the input of a code generator.
NOT_IMPORTED = ("convert_", "modular_", "__main__")
ABSENT = object()


def bound_names(index):
    """Return the module, scope and name of every binding in any release."""
    connection = sqlite3.connect(":memory:")
    connection.deserialize(index.database.serialize())
    return connection.execute("SELECT module, path, name FROM bindings JOIN scopes ON scopes.id = scope")


def names_ever_bound(index):
    """By module or class: the names that any release binds there, so that absent ones are asked too."""
    found = defaultdict(set)
    for module, path, name in bound_names(index):
        if not name.startswith(SUBMODULE):
            found[module, path].add(name)
    return found


def owners(library, bound):
    """Each module that imports here, and each class that it defines."""
    for name in sorted({module for module, _ in bound if module.partition(".")[0] == library}):
        if name.rpartition(".")[2].startswith(NOT_IMPORTED):
            continue
        try:
            module = importlib.import_module(name)
        except Exception:
            continue
        yield name, "", module
        for key, value in list(vars(module).items()):
            if inspect.isclass(value) and (value.__module__, value.__name__) == (name, key):
                yield name, key, value


def questions(library, bound):
    chance = random.Random(0)
    for module, scope, owner in owners(library, bound):
        names = bound[module, scope] | set(vars(owner) if scope else dir(owner))
        if scope:
            names |= set(chance.sample(dir(owner), INHERITED_PER_CLASS))
        for name in sorted(name for name in names if name.isidentifier()):
            try:
                value = getattr(owner, name, ABSENT)
            except Exception:
                continue  # It needs a back end that is not installed.
            yield ".".join(filter(None, (module, scope, name))), value


def parameters(value):
    function = getattr(value, "__func__", value)
    return list(inspect.signature(function).parameters) if inspect.isfunction(function) else None


def verdicts(symbol, value):
    if symbol.exists is None:
        yield "unknown"
    elif symbol.exists != (value is not ABSENT):
        yield "wrongly present" if symbol.exists else "wrongly absent"
    else:
        yield "right"
        if symbol.signature and (real := parameters(value)) is not None:
            same = real == [parameter.name for parameter in symbol.signature.parameters]
            yield "parameters right" if same else "parameters wrong"


def compare(index, library, show):
    release = importlib.metadata.version(library)
    found = defaultdict(list)
    for name, value in questions(library, names_ever_bound(index)):
        for verdict in verdicts(index.lookup(name, release), value):
            found[verdict].append(name)
    print(library, release)
    for verdict, names in sorted(found.items()):
        print(f"{len(names):9,} {verdict}")
        examples = {name.rpartition(".")[2]: name for name in names if not verdict.endswith("right")}
        counts = Counter(name.rpartition(".")[2] for name in names if examples)
        for last, count in counts.most_common(show):
            print(f"{count:16,} like {examples[last]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--index", type=Path, help="an unpacked index; by default the shipped one")
    parser.add_argument("--show", type=int, default=0, help="how many kinds of each miss to list")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as home:
        shipped = locations.SHIPPED_INDEX
        index = SymbolIndex(options.index) if options.index else open_index(Path(home), shipped)
        compare(index, options.library, options.show)


if __name__ == "__main__":
    main()
