import pytest

from catalog.models import Patch
from catalog.queries.revisions import answering
from catalog.templatetags import patch_rows as rows
from tests.factories import curate, patch

pytestmark = pytest.mark.usefixtures("sample")


def test_remembered_rows_are_the_rendered_ones_in_the_order_asked_for():
    patches = list(Patch.objects.order_by("-id"))
    rows.patch_rows_by_id([patches[2].id])
    assert rows.patch_rows_by_id(each.id for each in patches) == rows.patch_rows(patches)


def test_a_row_that_was_shown_is_not_read_again(django_assert_num_queries):
    ids = [patch("LlamaMLP").id]
    with answering(0):
        first = rows.patch_rows_by_id(ids)
        with django_assert_num_queries(0):
            assert rows.patch_rows_by_id(ids) == first


def test_an_edit_shows_in_a_remembered_row():
    ids = [patch("LlamaMLP").id]
    assert "verified" not in rows.patch_rows_by_id(ids)
    curate(ids[0], verified=True)
    assert "verified" in rows.patch_rows_by_id(ids)


def test_only_so_many_rows_are_remembered(monkeypatch):
    monkeypatch.setattr(rows, "_REMEMBERED_ROWS", 3)
    patches = list(Patch.objects.all())
    for start in range(len(patches)):
        page = patches[start : start + 2]
        assert rows.patch_rows_by_id(each.id for each in page) == rows.patch_rows(page)
        assert len(rows._remembered_rows()) <= 3
