"""Writes that put a removed name back on purpose."""

import re

from catalog.audit.execution.circumstances import can_run
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedPatch
from catalog.upstream.families import family_of

_SAYS_SO = re.compile(r"compat|shim|legacy|backport|polyfill|backfill|missing|removed", re.IGNORECASE)


def is_put_back(name: str, package: Package, at: Releases) -> bool:
    """Whether any file of the package supplies a name that the release lacks."""
    return any(can_run(write, at) and is_shim(write, package, at) for write in package.writes_to(name))


def is_shim(write: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether a write is meant to put a removed name back, by its guard, its value, its users or its name."""
    name = name_of(write)
    if _only_where_absent(write, at) or _is_from_its_new_place(write, package, at):
        return True
    users = package.imports_of(name)
    if write.reads_original or any(each.path == write.path and each.line < write.line for each in users):
        return False
    return bool(users and write.function is None) or bool(_SAYS_SO.search(write.function or write.path))


def _is_from_its_new_place(write: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether it assigns the library's own object of that name, imported from where it has moved to."""
    name = name_of(write)
    attribute = name.rpartition(".")[2]
    return write.replacement == attribute and any(
        each.name.endswith(f".{attribute}")
        and each.function in (None, write.function)
        and (library_of(each.name), family_of(each.name)) == (library_of(name), family_of(name))
        and at.exists(each.name)
        for each in package.imports_in(write.path)
    )


def _only_where_absent(write: ScannedPatch, at: Releases) -> bool:
    """Whether a guard, such as `hasattr`, keeps the write out of every release that has the name."""
    return not any(can_run(write, there) for there in at.wherever_present(name_of(write)))
