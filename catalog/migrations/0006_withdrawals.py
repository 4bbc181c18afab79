import django.db.models.deletion
from django.db import migrations, models

import catalog.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0005_routines"),
    ]

    operations = [
        migrations.CreateModel(
            name="AwaitedPatch",
            fields=[
                ("id", catalog.models.fields.NameField(max_length=40, primary_key=True, serialize=False)),
                ("repository", catalog.models.fields.NameField(max_length=500)),
                (
                    "code",
                    models.JSONField(
                        default=dict, help_text="Its paths and its write, by which a scan is to tell it."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "awaited patches",
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="editstep",
            name="loaded",
            field=models.BooleanField(
                default=False,
                help_text="Another catalog decided it, and so is not told if it is undone here.",
            ),
        ),
        migrations.AddField(
            model_name="override",
            name="revised_at",
            field=models.DateTimeField(
                blank=True, help_text="When an undo put it back, or its reason was reworded.", null=True
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="edit",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="catalog.edit",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="outcome",
            field=models.TextField(blank=True),
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "subject",
                    catalog.models.fields.NameField(
                        choices=[
                            ("patch", "patch"),
                            ("architecture", "architecture"),
                            ("repository", "repository"),
                            ("family", "family"),
                            ("feature", "feature"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "key",
                    catalog.models.fields.NameField(
                        help_text="The patch's id, or the object's name.", max_length=500
                    ),
                ),
                ("field", catalog.models.fields.NameField(max_length=500)),
                ("reason", models.TextField(blank=True)),
                ("author", catalog.models.fields.NameField(blank=True, max_length=500)),
                ("decided_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["subject", "key", "field"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("subject", "patch"),
                            ("subject", "architecture"),
                            ("subject", "repository"),
                            ("subject", "family"),
                            ("subject", "feature"),
                            _connector="OR",
                        ),
                        name="withdrawal_subject_is_known",
                    ),
                    models.UniqueConstraint(fields=("key", "subject", "field"), name="withdrawal_is_unique"),
                ],
            },
        ),
    ]
