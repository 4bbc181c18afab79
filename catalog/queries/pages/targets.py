"""Any upstream name, patched or not, under any of its import paths."""

from dataclasses import dataclass

from django.db.models import QuerySet

from catalog.domain import limits
from catalog.domain.names import library_of, without_key
from catalog.domain.vocabulary import SERVING_ENGINES
from catalog.models import Patch, PatchQuerySet, Target
from catalog.queries.families import current_families
from catalog.queries.symbols import current_index
from catalog.resolve.components import component_of
from catalog.resolve.targets import canonical_names
from catalog.resolve.written import resolve_written
from catalog.upstream.families import family_of
from catalog.upstream.status import upstream_status


@dataclass(frozen=True)
class LookedUp:
    """An upstream name that has a page."""

    target: Target  # not saved, if no row writes to this very name
    names: list[str]  # the name, and the others that stand for it

    @property
    def patches(self) -> PatchQuerySet:
        return Patch.objects.visible().filter(target__in=self.names)

    @property
    def members(self) -> QuerySet[Target]:
        """The patched names inside it."""
        inside = Target.objects.none()
        for name in self.names:
            # Names sort by their bytes, so each range is one prefix, and uses the index.
            inside |= Target.objects.filter(name__gt=f"{name}.", name__lt=f"{name}/")
            inside |= Target.objects.filter(name__gt=f"{name}[", name__lt=f"{name}\\")
        return inside.filter(patch_count__gt=0).order_by("-project_count", "-patch_count", "name")


def look_up(name: str) -> LookedUp | None:
    """Return a name's target, or None if no release had it and nothing patches it or a name inside it."""
    if len(name) > limits.NAME_LENGTH or "\0" in name:
        return None
    index = current_index()
    target = Target.objects.filter(name=name, row_count__gt=0).first()
    existed = index.ever_existed(without_key(name))
    names = list(dict.fromkeys([name, *canonical_names(index, name)])) if existed or not target else [name]
    if target:
        return LookedUp(target, names)
    upstream, since = upstream_status(index, name)
    is_engine = library_of(name) in SERVING_ENGINES
    family = next(filter(None, map(current_families().of_path if is_engine else family_of, names)), None)
    facts = {"library": library_of(name), "component": component_of(names[-1]).value, "family_id": family}
    found = LookedUp(Target(name=name, upstream=upstream.value, upstream_since=since, **facts), names)
    return found if existed or found.patches.exists() or found.members.exists() else None


def upstream_name(text: str) -> str | None:
    """Return the name with a page that a dotted path, a bare class name or `Class.method` stands for."""
    if len(text) > limits.NAME_LENGTH or not text.replace(".", "_").isidentifier():
        return None
    if "." in text and look_up(text):
        return text
    # The resolver reads what a patch writes to, which is always a member of something.
    resolved = resolve_written(current_index(), f"{text}.member")
    name = resolved.name.removesuffix(".member") if resolved else None
    return name if name and look_up(name) else None
