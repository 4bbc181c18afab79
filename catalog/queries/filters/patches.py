"""The filter of patches."""

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Coalesce

from catalog.domain.vocabulary import (
    Component,
    Evidence,
    Hardware,
    Purpose,
    Role,
    Scope,
    State,
    Trigger,
    Upstream,
)
from catalog.models import Architecture, Patch, SourceFile
from catalog.models.patches import IN_FORCE_VALUES, in_families
from catalog.queries.filters import names
from catalog.queries.filters.base import NONE, AnyOf, AnyWord, CatalogFilter
from catalog.queries.search.model_names import catalogued_model

# The values of the filters that choose the patches in force.
IN_FORCE = {name: [value] for name, value in IN_FORCE_VALUES.items()}
_RAREST_FIRST = (
    ~Q(**IN_FORCE_VALUES),
    Q(trigger=Trigger.UNUSED),
    Q(target=None),
    ~Q(hardware=""),
    Q(feature=None),
    ~Q(upstream=Upstream.PRESENT),
)


def aimed_at(architectures: list[str]) -> Q:
    """Match the patches in these architectures' families, and those that a curator linked to them."""
    families = Architecture.objects.filter(name__in=architectures, family__isnull=False).values("family")
    linked = Patch.architectures.through.objects.filter(architecture__in=architectures).values("patch")
    return in_families(families) | Q(id__in=linked)


class PatchFilter(CatalogFilter):
    orders = {
        "repository": ("place_key", "id"),
        "target": ("name_key", "id"),
        "family": ("family_id",),
        "component": ("component",),
        "common": ("rarity", "-target_projects", "name_key"),
    }
    name_column = "name_key"

    repository = AnyOf(names.repository, "A repository, as owner/name.")
    architecture = AnyOf(
        names.architecture, "Patches in its family, or linked to it.", method="_architecture"
    )
    family = AnyOf(
        names.family, "Any of its families, by any spelling, or `none` for shared code.", method="_family"
    )
    model = AnyOf(
        names.model,
        "A Hub id or URL, an everyday name, an architecture or a family: that model's patches.",
        " /api/v1/architectures/?q= also gives guesses.",
        method="_model",
    )
    library = AnyOf(names.library, "The target's top-level package, or `none`.")
    component = AnyWord(Component, "The part of a model that the target belongs to.")
    role = AnyWord(Role, "Only `patch` changes another project's behaviour.")
    scope = AnyWord(Scope, "The whole process, or one model object.")
    evidence = AnyWord(Evidence, "Read from source, or only imported from a list.")
    state = AnyWord(State, "Whether the newest scan still found it.")
    upstream = AnyWord(Upstream, "The target's status in the newest indexed release.")
    target = AnyOf(names.target, "A dotted name under any import path, or `none` for unresolved ones.")
    path = AnyOf(names.path, "A source file's path.", method="_path")
    feature = AnyOf(names.feature, "A feature's id, or `none` for patches without one.")
    purpose = AnyWord([*Purpose, NONE], "What it is for, or `none` where that is not known.")
    hardware = AnyWord([*Hardware, NONE], "The only hardware that it applies on, or `none` for any hardware.")
    trigger = AnyWord([*Trigger, NONE], "What makes it run, or `none` where that is not known.")

    @staticmethod
    def everything() -> QuerySet[Patch]:
        return Patch.objects.visible()

    def in_order(self, rows: QuerySet[Patch]) -> QuerySet[Patch]:
        """Sort patches. The order `common` starts with those that most people meet."""
        if self.order.removeprefix("-") == "common":
            rarity = Case(*(When(rare, then=-at) for at, rare in enumerate(_RAREST_FIRST)), default=-99)
            rows = rows.alias(rarity=rarity, target_projects=Coalesce("target__project_count", 0))
        return super().in_order(rows)

    def _architecture(self, rows: QuerySet[Patch], name: str, architectures: list[str]) -> QuerySet[Patch]:
        return rows.filter(aimed_at(architectures))

    def _model(self, rows: QuerySet[Patch], name: str, models: list[str]) -> QuerySet[Patch]:
        found = list(filter(None, map(catalogued_model, models)))
        families = [each.name for each in found if not each.architecture]
        return rows.filter(
            aimed_at([each.name for each in found if each.architecture]) | in_families(families)
        )

    def _family(self, rows: QuerySet[Patch], name: str, families: list[str]) -> QuerySet[Patch]:
        return rows.filter(
            in_families(families) | Q(family=None) if NONE in families else in_families(families)
        )

    def _path(self, rows: QuerySet[Patch], name: str, paths: list[str]) -> QuerySet[Patch]:
        files = SourceFile.objects.filter(Q(path__in=paths) | Q(package_path__in=paths))
        return rows.filter(Q(path__in=paths) | Q(file__in=files))
