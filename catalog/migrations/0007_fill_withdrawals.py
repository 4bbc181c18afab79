"""Reads from the history of edits what curators took back and put back, so that this travels too."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    Edit, EditStep, Override, Withdrawal = (
        apps.get_model("catalog", name) for name in ("Edit", "EditStep", "Override", "Withdrawal")
    )
    undoings = set(Edit.objects.exclude(undone_by=None).values_list("undone_by", flat=True))
    steps = EditStep.objects.exclude(field="declared").select_related("edit").order_by("id")
    latest = {(step.subject, step.key, step.field): step for step in steps.iterator()}
    overrides = {
        (each.subject, each.key, each.field): each for each in Override.objects.filter(origin="local")
    }
    subjects = dict(Withdrawal._meta.get_field("subject").choices)
    withdrawals = []
    for (subject, key, field), step in latest.items():
        if override := overrides.get((subject, key, field)):
            if step.edit_id in undoings and override.decided_at and override.decided_at < step.edit.made_at:
                Override.objects.filter(id=override.id).update(revised_at=step.edit.made_at)
        # A step without a signature stands for an added patch or an accepted scan.
        elif subject in subjects and step.after is None and "decided_at" in (step.before or ()):
            signature = {"author": step.edit.author, "decided_at": step.edit.made_at}
            withdrawals.append(Withdrawal(subject=subject, key=key, field=field, **signature))
    Withdrawal.objects.bulk_create(withdrawals)


def empty(apps: Any, schema_editor: Any) -> None:
    apps.get_model("catalog", "Withdrawal").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("catalog", "0006_withdrawals")]
    operations = [migrations.RunPython(fill, empty)]
