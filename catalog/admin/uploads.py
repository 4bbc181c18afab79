"""Loading a file from the browser: choose it, see what it would change, apply it."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from catalog.admin.base import announce, author, desk_page, has_perms, shown
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats.document import Document
from catalog.formats.fields import CURATED_PATCH
from catalog.formats.lists import read_document
from catalog.ingest.curation.additions import add_document, apply_corrections
from catalog.ingest.curation.edits import editing
from catalog.ingest.loading import load
from catalog.ingest.report import ADDED, CHANGED, WriteReport
from catalog.ingest.transaction import lock_catalog
from catalog.models import Patch, Upload
from catalog.queries.exports.objects import patch_objects
from catalog.sources.source import printable

_KEPT_FOR = timedelta(days=1)
_SHOWN = 100
_SHOWN_REMARKS = 3  # the last ones, which say what waits; the preview had them all
# A file can do all of this.
_PERMISSIONS = [
    f"{verb}_{model}"
    for verb in ("add", "change")
    for model in ("patch", "repository", "architecture", "family", "feature")
]


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="Rows or patch objects as JSON, JSON Lines, CSV or plain lines; architecture names; "
        "an export; or a curation file. Its content tells its format."
    )

    def clean_file(self) -> Upload:
        file = self.cleaned_data["file"]
        if file.size > limits.UPLOAD_BYTES:
            megabytes = limits.UPLOAD_BYTES // 1024**2
            raise forms.ValidationError(f"The file is larger than {megabytes} MB. Use the `load` command.")
        upload = Upload(name=printable(file.name), content=file.read())
        try:
            _document(upload)
        except InputError as error:
            raise forms.ValidationError(printable(str(error))) from None
        return upload


def choose(request: HttpRequest) -> HttpResponse:
    """Show the form for a file, and keep a sound one for its preview."""
    _require_permissions(request)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if not form.is_valid():
        return desk_page(request, "admin/desk/load.html", {"title": "Load a file", "form": form})
    Upload.objects.filter(uploaded_at__lt=timezone.now() - _KEPT_FOR).delete()
    upload = form.cleaned_data["file"]
    upload.author = author(request)
    upload.save()
    return redirect("desk-preview", upload.id)


def preview(request: HttpRequest, upload_id: int) -> HttpResponse:
    """Show what an uploaded file would change, and apply or discard it on a POST."""
    _require_permissions(request)
    uploads = Upload.objects.filter(id=upload_id, author=author(request))
    try:
        with transaction.atomic():
            lock_catalog()  # the second request of a double click waits here for the first
            if not (upload := uploads.first()):
                raise InputError("That upload is discarded or too old. Choose the file again.")
            if not upload.outcome and request.method != "POST":
                context = {"title": f"What {upload.name} would change"} | _consequences(upload)
                return desk_page(request, "admin/desk/preview.html", context)
            if not upload.outcome and not request.POST.keys() & {"apply", "correct"}:
                uploads.delete()
                return redirect("admin:index")
            if not upload.outcome:
                _apply(request, upload)
    except InputError as error:
        # The admin capitalises a message, and the error may start with the file's name.
        messages.error(request, f"Not loaded: {printable(str(error))}")
        return redirect("desk-load")
    announce(request, upload.edit)
    messages.info(request, upload.outcome)
    return redirect("admin:index")


def _apply(request: HttpRequest, upload: Upload) -> None:
    """Load the file, and keep the outcome in its place for the second request of a double click."""
    with editing(author(request), f"Loaded {upload.name}") as draft:
        add_document(draft, _document(upload))
        if "correct" in request.POST:
            apply_corrections(draft)
        if draft.write.changed:
            draft.store()
    report = draft.write.report
    sentences = [*(f"{line.rstrip('.')}." for line in report.lines()), *report.remarks[-_SHOWN_REMARKS:]]
    upload.edit, upload.outcome, upload.content = draft.edit, " ".join(sentences), b""
    upload.save()


def _consequences(upload: Upload) -> dict[str, Any]:
    """Return what a file would change, by loading it and rolling back."""
    document = _document(upload)
    with transaction.atomic():
        report = load([document])
        added, changed = (_first(report, "patches", outcome) for outcome in (ADDED, CHANGED))
        new_patches = list(Patch.objects.filter(id__in=added))
        after = _patch_values(changed)
        transaction.set_rollback(True)
    before = _patch_values(changed)
    differences = [
        (values, field, shown(before[key][field]), shown(value))
        for key, values in after.items()
        for field, value in values.items()
        if value != before[key][field]
    ]
    names = [
        (f"{outcome.capitalize()} {noun}", _first(report, noun, outcome), len(report.keys(noun, outcome)))
        for noun in ("repositories", "features", "architectures", "families")
        for outcome in (ADDED, CHANGED)
    ]
    passed_over = report.passed_over[:_SHOWN]
    patches = Patch.objects.in_bulk({each.patch for each in passed_over})
    corrections = [
        (patches[each.patch], each.field, shown(each.present), shown(each.value), each.field in CURATED_PATCH)
        for each in passed_over
    ]
    counts = {f"{outcome}_count": len(report.keys("patches", outcome)) for outcome in (ADDED, CHANGED)}
    return counts | {
        "report": report,
        "added": new_patches,
        "differences": differences,
        "corrections": corrections,
        "can_correct": any(each.field in CURATED_PATCH for each in report.passed_over),
        "names": names,
        "shown": _SHOWN,
    }


def _first(report: WriteReport, noun: str, outcome: str) -> list[str]:
    return list(map(str, report.keys(noun, outcome)[:_SHOWN]))


def _patch_values(ids: list[str]) -> dict[str, dict[str, Any]]:
    return {patch["id"]: patch for patch in patch_objects(Patch.objects.filter(id__in=ids), "hidden")}


def _document(upload: Upload) -> Document:
    return read_document(bytes(upload.content), upload.name)


def _require_permissions(request: HttpRequest) -> None:
    if not has_perms(request, *_PERMISSIONS):
        raise PermissionDenied
