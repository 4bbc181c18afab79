"""The Django app, and the group of curators that it creates."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

CURATORS = "Curators"


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        post_migrate.connect(self.create_curators, sender=self)

    def create_curators(self, using: str, **_: Any) -> None:
        """Create the group that may do everything in the catalog, and nothing to users or groups."""
        from django.contrib.auth.management import create_permissions
        from django.contrib.auth.models import Group, Permission
        from django.db import connections

        if Group._meta.db_table not in connections[using].introspection.table_names():
            return  # only some apps were migrated
        create_permissions(self, verbosity=0, using=using)  # Django's own receiver runs after this one
        group = Group.objects.using(using).get_or_create(name=CURATORS)[0]
        group.permissions.add(*Permission.objects.using(using).filter(content_type__app_label=self.label))
