"""The admin's routes: the desk's own pages, then Django's."""

from django.contrib import admin
from django.urls import path

from catalog.admin import desk, uploads

admin.autodiscover()
staff_only = admin.site.admin_view

urlpatterns = [
    path("", staff_only(desk.front_page)),
    path("curation.json", staff_only(desk.curation_file), name="desk-curation"),
    path("load/", staff_only(uploads.choose), name="desk-load"),
    path("load/<int:upload_id>/", staff_only(uploads.preview), name="desk-preview"),
    path("", admin.site.urls),
]
