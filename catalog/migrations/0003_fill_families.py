"""Fills the columns that 0002 added. PostgreSQL cannot alter a table in the transaction that updates it."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    patches = apps.get_model("catalog", "Patch").objects.order_by()
    for family in set(patches.exclude(family=None).values_list("family", flat=True).distinct()):
        patches.filter(family=family).update(families=[family])
    schema_editor.execute(
        "INSERT INTO catalog_patch_family_links (patch_id, family_id) "
        "SELECT id, family_id FROM catalog_patch WHERE family_id IS NOT NULL"
    )
    scans = apps.get_model("catalog", "Snapshot").objects.exclude(kind="list")
    apps.get_model("catalog", "Repository").objects.filter(name__in=scans.values("repository")).update(
        scanned=True
    )
    # Where a family's code lives follows from the symbol index, so the next write must apply that again.
    apps.get_model("catalog", "CatalogState").objects.update(applied_index="")


def empty(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute("DELETE FROM catalog_patch_family_links")


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_families")]
    operations = [migrations.RunPython(fill, empty)]
