"""What a listed row says by itself: its role, target, library, family and component."""

import re
from functools import lru_cache

from catalog.domain.families import families_in, family_fields
from catalog.domain.names import library_of
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Role, Scope
from catalog.formats import values
from catalog.formats.fitting import fitted_text, passes
from catalog.formats.statements import parse_statement
from catalog.resolve.components import component_of
from catalog.resolve.targets import ResolvedTarget
from catalog.resolve.written import resolve_written
from catalog.upstream.families import family_of
from catalog.upstream.index import SymbolIndex

_KEPT_ORIGINAL = re.compile(r"(?:^|_)(?:old|orig|origin|original|unpatched|backup|saved|prev)(?:_|$)", re.I)
_MARKER = re.compile(r"(?:^|_)patched(?:_|$)|_patch(?:_applied)?$", re.I)
_PLAIN_VALUE = re.compile(r"(?:(?:class|static)method\()?(?:\w+\.)*(\w+)\)?")
_FUNCTION_NAME = re.compile(r"[A-Z]\w*_[a-z]{3,}\w*")
_INSTANCE = re.compile(r"(?:self|\w*model|\w*layer|block|trainer)\.")
_IDENTITY = frozenset({"__name__", "__qualname__", "__module__", "__doc__"})


class RowResolver:
    """Derives the facts of listed rows, and remembers the targets that it has resolved."""

    def __init__(self, index: SymbolIndex) -> None:
        self.index = index
        self._resolve = lru_cache(maxsize=None)(self._storable_target)
        self._component = lru_cache(maxsize=None)(component_of)

    def facts(self, repository: str, given: Json) -> Json:
        """Return the given fields, with the missing ones derived from them."""
        found = dict(given)
        if given.get("statement") and "written" not in given:
            statement = parse_statement(given["statement"])
            found["written"] = fitted_text(statement.written)
            if "replacement" not in given:
                found |= {"replacement": statement.replacement, "replacement_cut": statement.cut}
        written = found["written"]
        found = self._aim_facts(given, written) | found
        if "families" in given:  # they beat the family that the target suggests
            found |= family_fields(families_in(given))
        if "role" not in found:
            role = self._role(repository, written, found.get("replacement") or "", found["target"])
            found["role"] = role.value
        on_instance = found["target"] is None and _INSTANCE.match(written)
        return {"scope": (Scope.INSTANCE if on_instance else Scope.PROCESS).value} | found

    def target_facts(self, target: str | None, written: str) -> Json:
        """Return a target with all that follows from it."""
        return {
            "target": target,
            "library": library_of(target) if target else None,
            "family": family_of(target) if target else None,
            "component": self._component(target or written).value,
        }

    def _storable_target(self, written: str) -> ResolvedTarget | None:
        """Return a written name's target, unless resolving has lengthened it past the limit."""
        resolved = resolve_written(self.index, written)
        return resolved if resolved and passes(values.dotted_name, resolved.name) else None

    def _aim_facts(self, given: Json, written: str) -> Json:
        """Return the `target_facts` of the given target, or else of the one that the written name has."""
        if "target" not in given and (resolved := self._resolve(written)):
            return self.target_facts(resolved.name, written) | {"family": resolved.family}
        return self.target_facts(given.get("target"), written)

    def _role(self, repository: str, written: str, replacement: str, target: str | None) -> Role:
        """Guess a row's role from its names alone."""
        root, attribute = written.partition(".")[0], written.rpartition(".")[2]
        project = _project_words(repository)
        if target is None and (attribute in _IDENTITY or _is_own_name(root, project)):
            return Role.OWN
        is_private_note = attribute.startswith("_") and project & set(attribute.lower().split("_"))
        is_note = is_private_note or _KEPT_ORIGINAL.search(attribute) or _MARKER.search(attribute)
        if is_note and attribute.isidentifier() and not (target and self.index.ever_existed(target)):
            return Role.BOOKKEEPING
        value = _PLAIN_VALUE.fullmatch(replacement)
        return Role.RESTORE if value and _KEPT_ORIGINAL.search(value[1]) else Role.PATCH


@lru_cache(maxsize=1024)
def _project_words(repository: str) -> frozenset[str]:
    """Return the words with which a project signs its names: `ms-swift` writes `_swift_patched`."""
    name = repository.partition("/")[2].lower()
    words = {name.replace("-", ""), *re.split(r"[-_.]", name)}
    return frozenset(
        word for word in words if len(word) > 2 and word not in ("auto", "kernel", "eval", "model")
    )


def _is_own_name(root: str, project: frozenset[str]) -> bool:
    """Whether a name is the project's own: a class that is named after it, or a function."""
    if not root[:1].isupper():
        return False
    first_word = re.split(r"(?<=[a-z])(?=[A-Z_])", root, maxsplit=1)[0].lower()
    abbreviates = len(first_word) > 3 and any(word.startswith(first_word) for word in project)
    named_after = any(root.lower().startswith(word) for word in project if len(word) > 3)
    return named_after or abbreviates or bool(_FUNCTION_NAME.fullmatch(root))
