import os

import pytest
from django.conf import settings


@pytest.fixture(scope="session")
def index():
    from catalog.locations import SHIPPED_INDEX
    from catalog.upstream.store import open_index

    return open_index(settings.HOME, SHIPPED_INDEX)


@pytest.fixture
def sample(db):
    """A small catalog: the rows of `tests.factories.ROWS`, and two registries."""
    from tests.factories import load_sample

    load_sample()


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skip there means that something went untested."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA skipped test is a failure in CI.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_collection_modifyitems(config, items):
    """CI runs the suite once on each database, so it leaves PostgreSQL's own tests to that run."""
    if settings.DATABASES["default"]["ENGINE"].endswith("postgresql"):
        return
    waiting = [item for item in items if item.get_closest_marker("postgresql")]
    if os.environ.get("CI"):
        config.hook.pytest_deselected(items=waiting)
        items[:] = [item for item in items if item not in waiting]
    for item in waiting:
        item.add_marker(pytest.mark.skip(reason="needs PostgreSQL: set DATABASE_URL"))
