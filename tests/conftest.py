import os
import shutil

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


@pytest.fixture(scope="session")
def small_installation(tmp_path_factory):
    """A copy of the product with small fixtures, and beside it a home that has loaded them."""
    from tests.installations import Home, install

    installation = install(tmp_path_factory.mktemp("installation"))
    Home(installation, installation / "home").output("load")
    return installation


@pytest.fixture
def empty_home(small_installation, tmp_path):
    from tests.installations import Home

    (tmp_path / "home").mkdir()
    return Home(small_installation, tmp_path / "home")


@pytest.fixture
def loaded_home(empty_home):
    shutil.copytree(empty_home.installation / "home", empty_home.path, dirs_exist_ok=True)
    return empty_home


@pytest.fixture(autouse=True)
def _no_flag_outlives_a_test():
    from catalog.status import Flag

    yield
    for flag in Flag:
        flag.set(False)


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


def pytest_make_parametrize_id(val, argname):
    """Name bytes by their parameter. Packed ones hold the time, and workers must agree on every name."""
    return argname if isinstance(val, bytes) else None
