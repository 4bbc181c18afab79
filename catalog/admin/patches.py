"""The admin of patches, and the filters that other lists share with it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from catalog.admin import bulk
from catalog.admin.base import NamesFilter, with_detail
from catalog.admin.bulk_form import ValueForm
from catalog.admin.curated import CuratedAdmin
from catalog.admin.patch_forms import NewPatchForm, PatchForm, offer_features
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Evidence, State, Subject, Upstream
from catalog.formats.patch_fields import FIELDS
from catalog.ingest.curation.additions import add_patch
from catalog.ingest.curation.edits import Draft, Verdict
from catalog.models import Feature, Override, Patch, Repository, Target
from catalog.models.evidence import PACKED
from catalog.models.patches import FamilyLink
from catalog.queries.pages.desk import QUEUES, disputed_overrides
from catalog.templatetags.links import breakable, code_name, short_name

_SHOWN_SIGHTINGS = 4
_DERIVED = [field.name for field in FIELDS if field.derived]


class QueueFilter(admin.SimpleListFilter):
    title = "need for attention"
    parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [*((name, queue.title) for name, queue in QUEUES.items()), ("curated", "Has curated values")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "curated":
            return queryset.filter(id__in=Override.objects.filter(subject=Subject.PATCH).values("key"))
        queue = QUEUES.get(self.value() or "")
        return queryset.filter(queue.condition()) if queue else queryset


class RepositoryListFilter(NamesFilter):
    title = parameter_name = "repository"

    def names(self) -> Iterable[str]:
        return Repository.objects.values_list("name", flat=True)


class LibraryFilter(NamesFilter):
    title = parameter_name = "library"

    def names(self) -> Iterable[str]:
        return Target.objects.order_by("library").values_list("library", flat=True).distinct()


class FamilyFilter(NamesFilter):
    title = parameter_name = "family"

    def names(self) -> Iterable[str]:
        return FamilyLink.objects.order_by("family_id").values_list("family", flat=True).distinct()


class FamiliesFilter(FamilyFilter):
    """Matches any of a patch's families."""

    column = "family_links"


class FeatureListFilter(NamesFilter):
    """Offers the features of the chosen project, since those of all would be hundreds."""

    title = parameter_name = "feature"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        chosen = Q(repository=request.GET.get("repository", "")) | Q(id=request.GET.get("feature", ""))
        return list(Feature.objects.filter(chosen).order_by("name_key", "id").values_list("id", "title"))


def _settle_disputes(verdict: Verdict, description: str, summary: str) -> bulk.Action:
    @bulk.action(f"{verdict.name.lower()}_disputed", description)
    def run(_: Any, request: HttpRequest, rows: QuerySet[Any]) -> None:
        decisions: dict[str, Json] = defaultdict(dict)
        for override in disputed_overrides().filter(subject=Subject.PATCH, key__in=bulk.keys(rows)):
            decisions[override.key][override.field] = verdict
        bulk.decide_all(request, Subject.PATCH, decisions, summary)

    return run


@admin.register(Patch)
class PatchAdmin(CuratedAdmin[Patch]):
    change_form_template = "admin/catalog/patch/change_form.html"
    curation_form = PatchForm
    addition_form = NewPatchForm
    list_display = ["code", "place", "role", "component", "family_name", "feature_title", "marks"]
    list_select_related = ["feature"]
    list_filter = [
        *(QueueFilter, "role", "verified", "hidden", RepositoryListFilter, "component", FamiliesFilter),
        *(FeatureListFilter, LibraryFilter, "evidence", "state", "scope", "upstream"),
        *("purpose", "hardware", "trigger"),
    ]
    search_fields = ["search_text"]
    search_help_text = "Parts of names, paths and notes in any letter case, or a patch's id."
    actions = [
        bulk.mark("verify", "Mark verified", "Verified {}", {"verified": True}),
        bulk.mark("unverify", "Mark not verified", "Marked {} not verified", {"verified": False}),
        bulk.mark("hide", "Hide", "Hid {}", {"hidden": True}),
        bulk.mark("show", "Show again", "Showed {} again", {"hidden": False}),
        bulk.set_field(PatchForm, "role", "Set the role"),
        bulk.set_field(PatchForm, "target", "Set the target"),
        bulk.set_field(PatchForm, "family", "Set the family"),
        bulk.set_field(PatchForm, "families", "Set the families"),
        bulk.set_field(PatchForm, "component", "Set the component"),
        bulk.set_field(PatchForm, "state", "Set the state"),
        "move_to_feature",
        "link_architectures",
        bulk.set_field(PatchForm, "reason", "Write the reason"),
        bulk.set_field(PatchForm, "note", "Write the note"),
        bulk.set_field(PatchForm, "upstream_url", "Set the upstream issue or pull request"),
        bulk.set_field(PatchForm, "unneeded_since", "Set “no longer needed since”"),
        _settle_disputes(Verdict.KEEP, "Disputes: keep the curated values", "Kept the curated values of {}"),
        _settle_disputes(Verdict.RESET, "Disputes: take the scan's values", "Took the scan's values for {}"),
        bulk.mark(
            "reset",
            "Reset corrections to derived",
            "Reset {} to derived",
            dict.fromkeys(_DERIVED, Verdict.RESET),
        ),
    ]

    def add_object(self, draft: Draft, form: Any) -> str:
        decisions = {field: value for field, value in form.decisions.items() if field != "line"}
        patch_id = add_patch(draft, form.row(), decisions)
        draft.summary = f"Added {Patch.objects.get(id=patch_id)}"
        return patch_id

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Patch:
        patch = super().save_form(request, form, change)
        if "target" in form.decisions and patch.upstream == Upstream.NEVER:
            messages.warning(request, f"No indexed release has {patch.target_id}. Is it spelt right?")
        return patch

    def facts(self, obj: Patch) -> dict[str, Any]:
        sightings = obj.sightings.filter(retracted=False).order_by("snapshot__position")
        sightings = sightings.select_related("snapshot").defer(*(f"snapshot__{each}" for each in PACKED))
        return {"sightings": sightings[:_SHOWN_SIGHTINGS], "sighting_count": sightings.count()}

    def view_on_site(self, obj: Patch) -> str | None:
        return None if obj.hidden else obj.get_absolute_url()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Patch], search_term: str
    ) -> tuple[QuerySet[Patch], bool]:
        named = queryset.filter(id=search_term.replace("\0", "").strip())
        if search_term and named.exists():
            return named, False
        return super().get_search_results(request, queryset, search_term)

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        queue = QUEUES.get(request.GET.get("queue", ""))
        return super().changelist_view(
            request, {"title": queue.title, "subtitle": queue.meaning} if queue else None
        )

    @admin.action(description="Move to a feature…", permissions=["curate"])
    def move_to_feature(self, request: HttpRequest, rows: QuerySet[Patch]) -> HttpResponse | None:
        repositories = list(rows.order_by().values_list("repository", flat=True).distinct())
        if len(repositories) != 1:
            messages.error(request, "A feature belongs to one project. Choose patches of only one.")
            return None
        form = ValueForm(request, PatchForm, "feature", rows)
        offer_features(form.fields["feature"], repositories[0])
        if not form.is_valid():
            return bulk.ask(self, request, "Move to a feature", rows, form=form)
        feature = form.cleaned_data["feature"]
        summary = f"Moved {{}} to the feature {feature}" if feature else "Took {} out of any feature"
        bulk.decide_all(request, Subject.PATCH, form.decisions(), summary, form.cleaned_data["why"])
        return None

    @admin.action(description="Link to architectures…", permissions=["curate"])
    def link_architectures(self, request: HttpRequest, rows: QuerySet[Patch]) -> HttpResponse | None:
        form = ValueForm(request, PatchForm, "architectures")
        if not form.is_valid():
            return bulk.ask(self, request, "Link to architectures", rows, form=form)
        names = form.cleaned_data["architectures"]
        linked = {key: set(names) for key in bulk.keys(rows)}
        for key, name in Patch.architectures.through.objects.values_list("patch", "architecture"):
            linked.get(key, set()).add(name)
        decisions = {key: {"architectures": sorted(each)} for key, each in linked.items()}
        bulk.decide_all(
            request, Subject.PATCH, decisions, f"Linked {{}} to {', '.join(names)}", form.cleaned_data["why"]
        )
        return None

    @admin.display(description="Patch", ordering="name_key")
    def code(self, patch: Patch) -> SafeString:
        name = (
            code_name(short_name(patch.target_id))
            if patch.target_id
            else format_html("<code>{}</code>", breakable(Truncator(patch.written).chars(120)))
        )
        return with_detail(name, breakable(f"= {Truncator(patch.replacement).chars(80) or '?'}"))

    @admin.display(description="Where", ordering="place_key")
    def place(self, patch: Patch) -> SafeString:
        where = f"{patch.path}:{patch.line}" if patch.line else patch.path
        return with_detail(breakable(patch.repository_id), breakable(where))

    @admin.display(description="Family", ordering="family_id")
    def family_name(self, patch: Patch) -> str | None:
        return Truncator(", ".join(patch.families)).chars(60) or None

    @admin.display(description="Feature")
    def feature_title(self, patch: Patch) -> str | None:
        return patch.feature.title if patch.feature else None

    @admin.display(description="Marks")
    def marks(self, patch: Patch) -> SafeString:
        marks = {
            "verified": patch.verified,
            "hidden": patch.hidden,
            "removed": patch.state == State.REMOVED,
            "unresolved": not patch.target_id,
            "listed": patch.evidence == Evidence.LISTED,
        }
        return format_html_join(
            " ", '<span class="mark is-{0}">{0}</span>', ([mark] for mark in marks if marks[mark])
        )
