"""Find the owner and the name of a model in a Hub id, a URL or a path."""

import re
from typing import NamedTuple

_HUB_URL = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com|modelscope\.(?:cn|ai))/(?:models/)?([^?#]*)",
    re.IGNORECASE,
)
_OTHER_URL = re.compile(r"\w+://|(?:[\w-]+\.)+(?:com|org|io|net|dev)/", re.IGNORECASE)
_OTHER_HUB_PAGES = frozenset({"blog", "collections", "datasets", "docs", "papers", "spaces"})
_REPOSITORY_PAGES = frozenset({"blob", "commits", "discussions", "raw", "resolve", "tree"})
_CACHE_FOLDER = re.compile(r"models--(?:([\w.-]+?)--)?([\w.-]+)")
# What lies inside a model's folder, and so says less than the folder's own name.
_INSIDE = re.compile(
    r"(?:checkpoint|epoch|global_step|iter|step)[-_]\d+|best|final|latest|merged|original|snapshots|[0-9a-f]{40}"
    r"|[\w.-]+\.(?:bin|json|pth?)|(?:adapter_)?model[\w.-]*\.safetensors",
    re.IGNORECASE,
)


class HubId(NamedTuple):
    """A model's owner and name, as in `Qwen/Qwen3-8B`."""

    # Empty if there is none. In a local path it is the parent folder.
    owner: str
    name: str
    # Whether the text can only be a model's address, as a Hub URL or a cache folder is.
    certain: bool = False


def find_hub_id(text: str) -> HubId | None:
    """Return the owner and name in the text, or None if it is an address of something else."""
    text = text.strip().strip("\"'`“”‘’<>").replace("\\", "/")
    if folder := _CACHE_FOLDER.search(text):
        return HubId(folder[1] or "", folder[2], certain=True)
    if url := _HUB_URL.match(text):
        owner, _, rest = url[1].partition("/")
        name = rest.partition("/")[0]
        if not owner or owner in _OTHER_HUB_PAGES:
            return None
        # The oldest repositories have no owner.
        if not name or name in _REPOSITORY_PAGES:
            return HubId("", owner, certain=True)
        return HubId(owner, name, certain=True)
    if _OTHER_URL.match(text):
        return None
    parts = [part.strip() for part in text.split("/") if part.strip()]
    while len(parts) > 1 and _INSIDE.fullmatch(parts[-1]):
        parts.pop()
    if not parts or (len(parts) == 2 and " " in parts[0]):
        return None
    return HubId(parts[-2] if len(parts) > 1 else "", parts[-1].partition("@")[0])
