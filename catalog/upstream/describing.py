"""Write down what the index needs to know of libraries that are not indexed."""

import json
import tempfile
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.upstream.bindings import SELF, Binding, BindingKind, decode
from catalog.upstream.build import add_wheels
from catalog.upstream.foreign import TORCH_MODULE, TORCH_MODULE_SOURCE
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import index_path
from catalog.upstream.wheel_reader import Wheel


def describe_foreign(index: SymbolIndex, wheels: list[Wheel]) -> str:
    """Return the text of `foreign.DESCRIPTION_FILE`, from wheels of the libraries that `index` imports."""
    torch = next((wheel for wheel in wheels if wheel.distribution == "torch"), None)
    if torch is None:
        raise InputError(f"One of the wheels must be torch's, for the members of {TORCH_MODULE}.")
    sections = {
        "releases": {wheel.distribution: json.dumps(wheel.version) for wheel in wheels},
        TORCH_MODULE: _module_members(torch),
        "functions": _imported_functions(index, wheels),
    }
    # One name a line, so that a change reads well in a diff.
    bodies = {
        title: ",\n".join(f'  "{name}": {text}' for name, text in sorted(entries.items()))
        for title, entries in sections.items()
    }
    return "{" + ", ".join(f'"{title}": {{\n{body}\n}}' for title, body in bodies.items()) + "}\n"


def _module_members(torch: Wheel) -> dict[str, str]:
    """Return the encoded bindings of the members of `torch.nn.Module`."""
    facts = torch.facts(TORCH_MODULE_SOURCE)
    members = {}
    for (scope, name), text in facts.items():
        if scope == "Module" and name != SELF:
            # `forward` and `__call__` are other names for functions of the same file.
            holder, _, function = (decode(text).target or "").removeprefix(":").rpartition(".")
            members[name] = facts[holder, function] if function else text
    return members


def _imported_functions(index: SymbolIndex, wheels: list[Wheel]) -> dict[str, str]:
    """Return the encoded bindings of the wheels' functions that an indexed release imports."""
    with tempfile.TemporaryDirectory() as folder:
        add_wheels(index_path(Path(folder)), wheels)
        theirs = SymbolIndex(index_path(Path(folder)))
        symbols = {name: theirs.lookup(name) for name in index.database.references()}
    return {
        name: Binding(
            BindingKind.FUNCTION, parameters=str(found.signature), decorators=found.decorators
        ).encode()
        for name, found in symbols.items()
        if found.signature
    }
