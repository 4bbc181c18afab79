"""The API's routes, below `/api/v1/`."""

from django.urls import path
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

from catalog.api import audit, docs, releases, resources, symbols

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer])

urlpatterns = [
    path("", docs.root, name="api-root"),
    path("patches/", resources.PatchList.as_view(), name="api-patches"),
    path("patches/<str:id>/", resources.PatchView.as_view(), name="api-patch"),
    path("architectures/", resources.ArchitectureList.as_view(), name="api-architectures"),
    path("architectures/<str:name>/", resources.ArchitectureView.as_view(), name="api-architecture"),
    path("repositories/", resources.RepositoryList.as_view(), name="api-repositories"),
    path("repositories/<str:owner>/<str:name>/", resources.RepositoryView.as_view(), name="api-repository"),
    path("features/", resources.FeatureList.as_view(), name="api-features"),
    path("features/<str:id>/", resources.FeatureView.as_view(), name="api-feature"),
    path("files/", resources.FileList.as_view(), name="api-files"),
    path("targets/", resources.TargetList.as_view(), name="api-targets"),
    path("targets/<path:name>/", resources.TargetView.as_view(), name="api-target"),
    path("symbols/<path:name>/", symbols.SymbolView.as_view(), name="api-symbol"),
    path("releases/<str:library>/", releases.ReleaseList.as_view(), name="api-releases"),
    path("releases/<str:library>/changes/", releases.ChangeList.as_view(), name="api-release-changes"),
    path("audit/", audit.AuditView.as_view(), name="api-audit"),
    path("schema/", schema, name="api-schema"),
]
