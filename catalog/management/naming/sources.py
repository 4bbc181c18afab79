"""The checkpoints that other packages' wheels pair with architectures. Files are parsed, never run."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from zipfile import ZipFile

from catalog.management.naming.classes import KnownClasses
from catalog.resolve.families import family_key

# A Hub id and its architecture.
Pair = tuple[str, str]
Reader = Callable[[ZipFile, KnownClasses], Iterator[Pair]]

_SWIFT_MODELS = re.compile(r"swift/model/models/\w+\.py")
_TRANSFORMERS_MODULE = re.compile(
    r"transformers/models/(?:deprecated/)?(?P<family>\w+)/(?:configuration|modeling)_(?!tf_|flax_)\w+\.py"
)
_DOCUMENTED = re.compile(r'(?:auto_docstring\(\s*checkpoint=|^_CHECKPOINT_FOR_DOC = )"([^"]+)"', re.MULTILINE)
_ARCHIVE_LIST = re.compile(r"^\w+_PRETRAINED_MODEL_ARCHIVE_LIST = \[(.*?)\]", re.MULTILINE | re.DOTALL)
_LENS_DATA = "transformer_lens/tools/model_registry/data"


def read_ms_swift(wheel: ZipFile, classes: KnownClasses) -> Iterator[Pair]:
    """Yield the ids of each `ModelMeta(...)` whose architectures all belong to one family."""
    for path in sorted(filter(_SWIFT_MODELS.fullmatch, wheel.namelist())):
        for meta in _calls(ast.parse(wheel.read(path)), "ModelMeta"):
            listed = [each.value for each in meta.keywords if each.arg == "architectures"]
            known = [name for value in listed for name in _strings(value) if name in classes.families]
            if len({classes.families[name] for name in known}) != 1:
                continue
            for model in _calls(meta, "Model"):
                # The ModelScope id comes first, and the Hugging Face one, if any, second.
                keywords = [each.value for each in model.keywords if str(each.arg).endswith("_model_id")]
                if ids := [text for value in (*model.args[:2], *keywords) for text in _strings(value)]:
                    yield ids[-1], known[0]


def read_transformers(wheel: ZipFile, classes: KnownClasses) -> Iterator[Pair]:
    """Yield the checkpoints that model packages name as examples, each with its package's main class."""
    named_by: dict[str, set[str]] = defaultdict(set)
    for module in filter(None, map(_TRANSFORMERS_MODULE.fullmatch, wheel.namelist())):
        source = wheel.read(module[0]).decode()
        archived = re.findall(r'^\s*"([^"]+)"', "\n".join(_ARCHIVE_LIST.findall(source)), re.MULTILINE)
        for hub_id in (*_DOCUMENTED.findall(source), *archived):
            named_by[hub_id].add(module["family"])
    for hub_id, families in sorted(named_by.items()):
        if len(families) > 1:
            # A package that was copied from another often keeps its example. The name tells whose it is.
            name = family_key(hub_id.rpartition("/")[2])
            families = {each for each in families if name.startswith(family_key(each))}
        if families and (architecture := classes.main.get(max(sorted(families), key=len))):
            yield hub_id, architecture


def read_transformer_lens(wheel: ZipFile, classes: KnownClasses) -> Iterator[Pair]:
    """Yield the ids of its survey of the Hub, both those that it supports and its samples of the rest."""
    for model in json.loads(wheel.read(f"{_LENS_DATA}/supported_models.json"))["models"]:
        yield model["model_id"], model["architecture_id"]
    for gap in json.loads(wheel.read(f"{_LENS_DATA}/architecture_gaps.json"))["gaps"]:
        for hub_id in gap["sample_models"]:
            yield hub_id, gap["architecture_id"]


READERS: dict[str, Reader] = {
    "ms-swift": read_ms_swift,
    "transformer-lens": read_transformer_lens,
    "transformers": read_transformers,
}


def _calls(tree: ast.AST, function: str) -> Iterator[ast.Call]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function:
            yield node


def _strings(tree: ast.AST) -> list[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
