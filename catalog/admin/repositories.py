"""The admin of projects: adding, correcting and scanning them."""

import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from catalog.admin import bulk
from catalog.admin.base import announce, author, desk_page, has_perms, list_url, object_url
from catalog.admin.curated import CuratedAdmin
from catalog.admin.forms import CuratedForm, line, paragraph
from catalog.admin.typed import NOT_SAVED, typed_before_login
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import SnapshotKind, Subject
from catalog.formats import values
from catalog.ingest.curation.additions import add_repository
from catalog.ingest.curation.edits import editing
from catalog.jobs.queue import enqueue, enqueue_scans
from catalog.models import Job, JobKind, Repository
from catalog.models.evidence import PACKED
from catalog.sources.git import checked_url
from catalog.sources.wheels import parse_pin

_RECENT_JOBS = 4


class RepositoryForm(CuratedForm):
    subject = Subject.REPOSITORY
    layout = {
        "Project": (
            "description",
            "description_verified",
            "url",
            "distribution",
            "import_packages",
            "license",
            "note",
        )
    }

    url = line("Where its commits are scanned from, and where links to its source lead.", label="URL")
    distribution = line(
        "The name that pip installs it by. Without one, no wheel is scanned.", label="Package name"
    )
    import_packages = paragraph("A wheel must hold one of these, or name the repository.", rows=1)
    license = line()
    description = paragraph("What the project is, in one sentence.", rows=1)
    description_verified = forms.BooleanField(
        required=False, help_text="You have checked it. Until then pages say that a model wrote it."
    )
    note = paragraph("Shown on its public page.")


class NewProjectForm(forms.Form):
    project = line(
        "Such as https://github.com/owner/name, or liger-kernel.",
        label="GitHub URL or package name",
        required=True,
    )
    distribution = line(
        "With a URL: the name that pip installs it by, if it has wheels.", label="Package name"
    )

    def clean_project(self) -> Json:
        """Return either `name` and `url`, or `package`; and under `known` the project, if it is here."""
        text = self.cleaned_data["project"]
        try:
            found = _repository_at(text) if "/" in text else {"package": _package(text)}
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if "name" in found:
            known = Repository.objects.filter(key=found["name"].lower()).first()
        else:
            same_name = re.sub("-", "[-_.]+", found["package"])
            known = Repository.objects.filter(distribution__iregex=f"^{same_name}$").first()
        return found | {"known": known}

    def clean_distribution(self) -> str | None:
        try:
            return _package(text) if (text := self.cleaned_data["distribution"]) else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def _package(text: str) -> str:
    name, version = parse_pin(text)
    if version:
        raise InputError("Give the name alone: the newest release is the one that is scanned.")
    return name


def _repository_at(text: str) -> Json:
    """Return the `name` and `url` for owner/name, or for the address of any page of a repository."""
    if "://" not in text:
        has_host = "." in text.partition("/")[0]
        text = f"https://{text}" if has_host else f"https://github.com/{text}"
    address = re.split("[?#]", text)[0].replace("://www.github.com/", "://github.com/")
    parts = urlsplit(checked_url("/".join(address.split("/")[:5]), settings.GIT_HOSTS))
    try:
        name = values.repository_name(parts.path.strip("/"))
    except InputError:
        raise InputError(
            f"{address} names no repository: expected https://{parts.netloc}/owner/name."
        ) from None
    return {"name": name, "url": f"https://{parts.netloc.lower()}/{name}"}


def scan_now(request: HttpRequest, repositories: list[Repository]) -> HttpResponse:
    """Queue scans of these projects, and redirect to their jobs."""
    if not has_perms(request, "add_job"):
        raise PermissionDenied
    jobs = [job for repository in repositories for job, _ in enqueue_scans(repository, author(request))]
    messages.success(request, f"Scans in the queue: {len(jobs):,}.")
    return redirect(object_url("job", jobs[0].id) if len(jobs) == 1 else list_url("job"))


@admin.register(Repository)
class RepositoryAdmin(CuratedAdmin[Repository]):
    change_form_template = "admin/catalog/repository/change_form.html"
    curation_form = RepositoryForm
    list_display = ["name", "distribution", "patch_count", "file_count", "last_scan"]
    list_filter = [("distribution", admin.EmptyFieldListFilter), "license"]
    search_fields = ["search_text"]
    actions = ["scan", bulk.set_field(RepositoryForm, "note", "Write the note")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Repository]:
        return super().get_queryset(request).annotate(scanned_at=Max("snapshots__scanned_at")).order_by("key")

    def facts(self, obj: Repository) -> dict[str, Any]:
        scans = obj.snapshots.exclude(kind=SnapshotKind.LIST).defer(*PACKED)
        jobs = Job.objects.filter(subject=obj.name).defer("log", "held_scan")
        return {"newest_scan": scans.first(), "jobs": jobs[:_RECENT_JOBS]}

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if typed := typed_before_login(request):
            messages.warning(request, NOT_SAVED)
        form = NewProjectForm(
            request.POST if request.method == "POST" else None, initial=typed and typed.dict()
        )
        if form.is_valid():
            try:
                return self._add(request, form.cleaned_data["project"], form.cleaned_data["distribution"])
            except InputError as error:
                form.add_error("project", str(error))
        context = {"title": "Add a project", "opts": self.opts, "form": form}
        return desk_page(request, "admin/catalog/repository/add.html", context)

    def _add(self, request: HttpRequest, project: Json, distribution: str | None) -> HttpResponse:
        scans = "_scan" in request.POST
        if repository := project["known"]:
            messages.info(request, f"{repository.name} is in the catalog already.")
        elif "package" in project:
            if not scans or not self.has_scan_permission(request):
                raise InputError(
                    "Only its wheel tells a package's repository. Press “Scan now”, or give the URL."
                )
            return redirect(
                object_url("job", enqueue(JobKind.PACKAGE, project["package"], author(request))[0].id)
            )
        else:
            with editing(author(request), f"Added the project {project['name']}") as draft:
                add_repository(draft, project["name"], {"url": project["url"], "distribution": distribution})
            announce(request, draft.edit)
            repository = Repository.objects.get(name=project["name"])
        return (
            scan_now(request, [repository]) if scans else redirect(object_url("repository", repository.name))
        )

    def response_change(self, request: HttpRequest, obj: Repository) -> HttpResponse:
        return scan_now(request, [obj]) if "_scan" in request.POST else super().response_change(request, obj)

    @admin.action(description="Scan now", permissions=["scan"])
    def scan(self, request: HttpRequest, rows: QuerySet[Repository]) -> HttpResponse:
        return scan_now(request, list(rows))

    @admin.display(description="Last scanned", ordering="scanned_at")
    def last_scan(self, repository: Any) -> Any:
        return repository.scanned_at
