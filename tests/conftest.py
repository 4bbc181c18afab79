import pytest
from django.conf import settings


@pytest.fixture(scope="session")
def index():
    from catalog.queries.symbols import SHIPPED_INDEX
    from catalog.upstream.store import open_index

    return open_index(settings.HOME, SHIPPED_INDEX)
