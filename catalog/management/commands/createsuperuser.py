"""`patchatlas createsuperuser`: makes an account for the admin."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from catalog.management.base import CatalogCommand, migrate_if_needed


class Command(CatalogCommand, createsuperuser.Command):
    """Django's own, except that it works on an empty home."""

    help = "Make an account for /admin/ that may do everything."
    requires_migrations_checks = False

    def prepare_database(self, options: dict[str, Any]) -> None:
        migrate_if_needed()  # an account needs no history

    def run(self, **options: Any) -> None:
        createsuperuser.Command.handle(self, **options)
