"""JSON and TOML inside a paste: lock files, listings and a model's config.json. They may be cut short."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from catalog.formats.pastes.facts import Mention, ModelConfig, exact, package_name, repository_in, required

_JSON_START = re.compile(r"""^(?:\w{1,60}Config )?(\{\s*"|\[\s*\{)""", re.MULTILINE)
_JSON_ATTEMPTS = 2000
_LOCK_ENTRY = re.compile(r"^\[\[ ?packages? ?\]\](?: *#.*)?$", re.MULTILINE)
_LOCK_FIELD = re.compile(r"""^["']?(name|version)["']? *= *["']([^"'\n]{1,100})["']""", re.MULTILINE)
_FILE_ROW = re.compile(r"^\{ ?(?:url|file) = .*\n", re.MULTILINE)
_CONFIG_FIELD = re.compile(r"""["'](architectures|model_type)["']: ?(?:\[\s{0,9})?["']([\w-]{1,100})["']""")


@dataclass
class Documents:
    """The packages and the model that a paste's JSON and TOML name."""

    rest: str = ""
    """The text outside the documents."""
    packages: list[Mention | None] = field(default_factory=list)
    model: ModelConfig | None = None


def read_documents(text: str) -> Documents:
    """Read the lock file entries and the JSON documents in a text."""
    found = Documents()
    head, *entries = _LOCK_ENTRY.split(text)
    found.packages += map(_locked, entries)
    outside, position = [], 0
    for start, end, document in _json_documents(head):
        packages, model = list(_json_packages(document)), _config(document)
        if packages or model:
            found.packages += packages
            found.model = found.model or model
            outside.append(head[position:start])
            position = end
    # After a lock file's last entry, an error message may follow.
    tail = [line for line in entries[-1].splitlines() if " = " not in line] if entries else []
    found.rest = "\n".join([*outside, head[position:], *tail])
    found.model = found.model or _cut_config(found.rest)
    return found


def _json_documents(text: str) -> Iterator[tuple[int, int, Any]]:
    """Yield the start, the end and the value of each JSON document that begins a line."""
    position = 0
    for _ in range(_JSON_ATTEMPTS):
        start = _JSON_START.search(text, position)
        if not start:
            return
        try:
            document, position = json.JSONDecoder().raw_decode(text, start.start(1))
        except json.JSONDecodeError as error:
            position = max(start.end(), error.pos)
        except (RecursionError, ValueError):
            return
        else:
            yield start.start(), position, document


def _json_packages(document: Any) -> Iterator[Mention | None]:
    """Yield the packages of `pip list` or `conda list` as JSON, of `pip inspect`, or of Pipfile.lock."""
    if isinstance(document, dict):
        for section in ("default", "develop"):
            for name, entry in _table(document.get(section)).items():
                yield required(name, str(_table(entry).get("version", "")))
        document = document.get("installed", [document])
    for entry in document if isinstance(document, list) else ():
        fields = _table(entry)
        fields = _table(fields.get("metadata") or fields.get("package")) or fields
        package = fields.get("name") or fields.get("package_name")
        if mention := exact(package, fields.get("version") or fields.get("installed_version")):
            yield mention


def _config(document: Any) -> ModelConfig | None:
    """Return the model of a config.json, or None for any other document."""
    fields = _table(document)
    listed = fields.get("architectures")
    architecture = _word(listed[0] if isinstance(listed, list) and listed else listed)
    model_type = _word(fields.get("model_type"))
    if not architecture and not model_type:
        return None
    remote = any(key.startswith("AutoModel") for key in _table(fields.get("auto_map")))
    return ModelConfig(architecture, model_type, remote)


def _cut_config(text: str) -> ModelConfig | None:
    """Return the model of a config.json that is cut short, and so is no valid JSON."""
    fields = dict(reversed(_CONFIG_FIELD.findall(text)))
    if not fields:
        return None
    remote = '"auto_map"' in text and '"AutoModel' in text
    return ModelConfig(fields.get("architectures", ""), fields.get("model_type", ""), remote)


def _locked(text: str) -> Mention | None:
    """Return the package of one entry of uv.lock, poetry.lock, pdm.lock or pylock.toml."""
    entry: dict[str, Any] = dict(reversed(_LOCK_FIELD.findall(text)))
    # The lists of files are most of a lock file, and slow to parse.
    with suppress(ValueError, RecursionError):
        parsed = tomllib.loads(_FILE_ROW.sub("", text))
        entry = parsed | _table(parsed.get("package") or parsed.get("packages"))
    source = _table(entry.get("source"))
    indexed = not source or "registry" in source or source.get("type") == "legacy"
    direct = not indexed or any(key in entry for key in ("vcs", "directory", "git", "path"))
    name = entry.get("name")
    mention = exact(name, entry.get("version"), direct=direct) or required(name, "", direct=direct)
    origin = repository_in(str([source, entry.get("vcs"), entry.get("git")])) if direct else ""
    return mention and replace(mention, needs=_needs(entry.get("dependencies")), repository=origin)


def _needs(dependencies: Any) -> frozenset[str]:
    listed = dependencies if isinstance(dependencies, list | dict) else ()
    texts = (str(_table(each).get("name", each)) for each in listed)
    return frozenset(filter(None, (package_name(re.split(r"[^\w.-]", text)[0]) for text in texts)))


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _word(value: Any) -> str:
    word = value.strip(" .") if isinstance(value, str) else ""
    return word if re.fullmatch(r"[\w-]{1,100}", word) else ""
