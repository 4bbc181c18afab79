"""The curator's desk. Nothing here saves a model: every change is an edit from `catalog.ingest`."""

from django.contrib import admin
from django_tasks_db.admin import DBTaskResultAdmin  # noqa: F401  (registers what is taken off below)
from django_tasks_db.models import DBTaskResult

from catalog.admin import (
    architectures,
    edits,
    evidence,
    families,
    features,
    jobs,
    overrides,
    patches,
    repositories,
)

__all__ = [
    "architectures",
    "edits",
    "evidence",
    "families",
    "features",
    "jobs",
    "overrides",
    "patches",
    "repositories",
]

admin.site.site_header = "Patch Atlas desk"
admin.site.site_title = "Patch Atlas"
admin.site.index_title = "Desk"
admin.site.index_template = "admin/desk/index.html"
admin.site.empty_value_display = "–"
admin.site.unregister(DBTaskResult)  # Jobs show the same, in the catalog's words
