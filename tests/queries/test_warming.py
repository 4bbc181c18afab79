import pytest

from catalog.queries.auditing.scan_store import current_scan_store
from catalog.queries.auditing.warming import warm_up
from tests.audit.stocked import stock

pytestmark = pytest.mark.django_db


def test_the_newest_scans_of_the_largest_packages_are_read_ahead(index, django_assert_num_queries):
    stock(index)
    warm_up()
    store = current_scan_store()
    assert store.largest(1) == ["quill"]
    with django_assert_num_queries(0):
        assert len(store.package("quill", "0.3").patches) == 2


def test_an_empty_catalog_has_nothing_to_read():
    warm_up()
    assert current_scan_store().largest(5) == []
