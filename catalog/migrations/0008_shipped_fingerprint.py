from django.db import migrations, models

import catalog.models.fields


class Migration(migrations.Migration):
    dependencies = [("catalog", "0007_fill_withdrawals")]
    operations = [
        # A catalog that exists already holds the shipped files of some earlier release.
        migrations.AddField(
            model_name="catalogstate",
            name="shipped",
            field=catalog.models.fields.NameField(blank=True, default="unknown", max_length=500),
            preserve_default=False,
        ),
        migrations.AddIndex(
            model_name="catalogstate",
            index=models.Index(fields=["revision", "layout", "shared_index", "shipped"], name="state_stamp"),
        ),
    ]
