"""The site's routes."""

from django.urls import include, path, register_converter
from django.urls.converters import StringConverter
from django.views.generic import RedirectView

from catalog.api.docs import docs_page
from catalog.views import (
    architectures,
    audit,
    changes,
    errors,
    exports,
    features,
    health,
    overviews,
    patches,
    releases,
    repositories,
    sitemap,
    targets,
)


class RepositoryConverter(StringConverter):
    regex = "[^/]+/[^/]+"


register_converter(RepositoryConverter, "repository")

urlpatterns = [
    path("", overviews.home, name="home"),
    path("patches/", patches.patch_list, name="patches"),
    path("patches/<patch_id>/", patches.patch_page, name="patch"),
    path("architectures/", architectures.architecture_list, name="architectures"),
    path("architectures/<name>/", architectures.architecture_page, name="architecture"),
    path("families/<name>/", architectures.family_page, name="family"),
    path("families/<family>/strips/<repository:name>/", audit.family_strips, name="strips"),
    path("features/", features.feature_list, name="features"),
    path("features/<slug:feature_id>/", features.feature_page, name="feature"),
    path("repositories/", repositories.repository_list, name="repositories"),
    path("repositories/<repository:name>/", repositories.repository_page, name="repository"),
    path("repositories/<repository:name>/files/<path:path>", repositories.file_page, name="file"),
    path(
        "repositories/<repository:name>/releases/<path:version>/",
        repositories.release_page,
        name="repository-release",
    ),
    path("repositories/<repository:name>/grid/", audit.repository_grid, name="repository-grid"),
    path("files/", repositories.file_list, name="files"),
    path("targets/", targets.target_list, name="targets"),
    path("targets/*<path:rest>/", targets.group_page, name="target-group"),
    path("targets/<path:name>/", targets.target_page, name="target"),
    path("releases/", releases.library_list, name="libraries"),
    path("releases/<library>/", releases.release_list, name="releases"),
    path("releases/<library>/changes/", releases.changes_page, name="release-changes"),
    path("releases/<library>/changes.csv", releases.changes_csv, name="release-changes-csv"),
    path("matrix/", overviews.matrix_page, name="matrix"),
    path("compare/", overviews.compare_page, name="compare"),
    path("data/", overviews.data_page, name="data"),
    path("audit/", audit.audit, name="audit"),
    path("changes/", changes.page, name="changes"),
    path("changes/feed.atom", changes.feed, name="changes-feed"),
    path("export.json", exports.export_json, name="export-json"),
    path("export.csv", exports.export_csv, name="export-csv"),
    path("api/", RedirectView.as_view(pattern_name="api-docs")),
    path("api/v1/", include("catalog.api.urls")),
    path("api/docs/", docs_page, name="api-docs"),
    path("robots.txt", sitemap.robots, name="robots"),
    path("sitemap.xml", sitemap.index, name="sitemap"),
    path("sitemap-<slug:section>.xml", sitemap.section, name="sitemap-section"),
    path("healthz", health.check, name="health"),
    path("admin/", include("catalog.admin.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
