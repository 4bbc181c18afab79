"""Several installations in one test database, of which one is in use at a time."""

from django.apps import apps
from django.db import connection, transaction

from catalog.formats.lists import read_document
from catalog.ingest.curation.additions import add_document
from catalog.ingest.curation.edits import editing
from catalog.queries.exports.curation import curation_json
from tests.factories import load_text


class Homes:
    """Each starts as a copy of the present catalog. The first is in use."""

    def __init__(self, *names):
        self.present = names[0]
        models = apps.get_app_config("catalog").get_models(include_auto_created=True)
        self.tables = [model._meta.db_table for model in models]
        for name in names:
            self._run(f"CREATE TEMPORARY TABLE {name}_{{0}} AS SELECT * FROM {{0}}")

    def enter(self, name):
        if name != self.present:
            self._run(
                f"DELETE FROM {self.present}_{{0}}", f"INSERT INTO {self.present}_{{0}} SELECT * FROM {{0}}"
            )
            self._run("DELETE FROM {0}", f"INSERT INTO {{0}} SELECT * FROM {name}_{{0}}")
            self.present = name

    def send(self, name):
        """Load the present home's curation file in another, which is then in use."""
        text = curation_file()
        self.enter(name)
        return load_text(text)

    def _run(self, *statements):
        with transaction.atomic(), connection.cursor() as cursor:
            for table in self.tables:
                for statement in statements:
                    cursor.execute(statement.format(table))


def curation_file():
    return "".join(curation_json())


def uploaded(text):
    """Apply a file as the admin does, and return the edit."""
    with editing("uploader", "Loaded a file") as draft:
        add_document(draft, read_document(text.encode(), "a file"))
    return draft.edit
