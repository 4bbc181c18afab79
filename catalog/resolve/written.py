"""From a name as a listed row spells it, with no imports to go by, to its target."""

import re
from dataclasses import replace

from catalog.domain.search import spelling_key
from catalog.resolve.targets import ResolvedTarget, resolve_target
from catalog.upstream.families import TRANSFORMERS, family_of
from catalog.upstream.index import SymbolIndex

# Libraries that are known by name even where they are not indexed, and torch's customary aliases.
_LIBRARIES = frozenset(
    {"torch", "trl", "vllm", "sglang", "megatron", "diffusers", "deepspeed", "bitsandbytes"}
)
_TORCH_NAMES = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional"}
_NAME = re.compile(r"(?P<path>[^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:\[(?P<key>.*)\])?")
_LITERAL = re.compile(r"""(["'])([^"']+)\1""")
_MODULE_VARIABLE = re.compile(r"m$|(?=[a-z])\w*mod")
_FAMILY_MODULE = re.compile(r"(?:modeling|configuration|tokenization|\w*processing|feature_extraction)_(\w+)")


def resolve_written(index: SymbolIndex, written: str) -> ResolvedTarget | None:
    """Return the target of a written name, or None where the row alone does not tell."""
    match = _NAME.fullmatch(re.sub(r"\s*\.\s*(?![^\[]*\])", ".", written))
    if not match:
        return None
    literal = _LITERAL.fullmatch((match["key"] or "").strip())
    if match["path"] == "sys.modules":
        owner, _, attribute = (literal[2] if literal else "").rpartition(".")
        return resolve_target(index, owner, attribute) if owner.replace(".", "_").isidentifier() else None
    parts = match["path"].split(".")
    attribute = parts.pop() if match["key"] is None else f"[{literal[2] if literal else '*'}]"
    return _resolve(index, parts, attribute) if parts else None


def _resolve(index: SymbolIndex, owner: list[str], attribute: str) -> ResolvedTarget | None:
    """Return the target of a write to an attribute of the owner that these names spell."""
    root = _root(index, owner[0])
    torch_at = next((at for at, part in enumerate(owner) if part in _TORCH_NAMES), 0)
    if torch_at:
        # `modeling_x.nn` is torch's own module, whichever release or model it is reached through.
        path = ".".join([_TORCH_NAMES[owner[torch_at]], *owner[torch_at + 1 :]])
        aim = family_of(".".join([root, *owner[1:torch_at], attribute])) if root else None
        return replace(resolve_target(index, path, attribute), family=aim)
    if root:
        return resolve_target(index, ".".join([root, *owner[1:]]), attribute)
    return _behind_a_module(index, owner[1:], attribute) if _MODULE_VARIABLE.match(owner[0]) else None


def _behind_a_module(index: SymbolIndex, owner: list[str], attribute: str) -> ResolvedTarget | None:
    """Return the target behind a variable that holds some module. The class name after it decides."""
    if owner:
        path = _class_path(index, owner[0])
        return resolve_target(index, ".".join([path, *owner[1:]]), attribute) if path else None
    path = _class_path(index, attribute) or ""
    return resolve_target(index, path.rpartition(".")[0], attribute) if family_of(path) else None


def _root(index: SymbolIndex, name: str) -> str | None:
    """Return the dotted path that the first name of a chain most likely stands for."""
    if name in _TORCH_NAMES:
        return _TORCH_NAMES[name]
    if name in _LIBRARIES or name in index.libraries():
        return name
    if name.isupper() and "_" in name:
        return next(iter(index.places_named(name, TRANSFORMERS)), None)
    return _module_path(index, name) if name.islower() else _class_path(index, name)


def _module_path(index: SymbolIndex, name: str) -> str | None:
    """Return the module of transformers that a bare name such as `modeling_llama` stands for."""
    candidates = [f"{TRANSFORMERS}.{name}", f"{TRANSFORMERS}.integrations.{name}"] if "_" in name else []
    candidates += [
        f"{TRANSFORMERS}.{package}.{name}" for package in ("utils", "loss") if name.endswith("_utils")
    ]
    if match := _FAMILY_MODULE.fullmatch(name):
        words = match[1].split("_")  # `modeling_data2vec_audio` lives in `data2vec`
        for family in ("_".join(words[:length]) for length in range(len(words), 0, -1)):
            candidates += [f"{TRANSFORMERS}.models.{folder}{family}.{name}" for folder in ("", "deprecated.")]
    return next((path for path in candidates if index.ever_existed(path)), None)


def _class_path(index: SymbolIndex, name: str) -> str | None:
    """Return the path of the class that a bare name stands for, or None if that is ambiguous."""
    paths = index.classes_named(name)
    if len(paths) < 2:
        return next(iter(paths), None)
    for library in sorted(index.libraries(), key=lambda library: library != TRANSFORMERS):
        if index.ever_existed(f"{library}.{name}"):
            return f"{library}.{name}"
    # Models copy one another's classes, name and all. The family that the name spells is the original.
    spelt = [path for path in paths if spelling_key(name).startswith(spelling_key(family_of(path) or "?"))]
    if spelt:
        return max(spelt, key=lambda path: len(family_of(path) or ""))
    moved = len({(path.partition(".")[0], family_of(path)) for path in paths}) == 1
    return paths[0] if moved else None
