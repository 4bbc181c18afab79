import pytest

from catalog.domain.errors import InputError
from catalog.sources.opening import open_source
from catalog.upstream import checkouts
from catalog.upstream.checkouts import checkouts_in
from catalog.upstream.drafts import draft_index
from tests.management.libraries import write_files
from tests.upstream.wheels import build_index

OLD = {"__init__.py": "", "a.py": "def f(x): ...\n", "b.py": "B = 1\n", "c.py": "C = 1\n"}
NEW = OLD | {"a.py": "def f(x, y): ...\n"}
BUILT = {"_C.cpython-311.so": "", "_version.py": "built = True\n"}


@pytest.fixture
def draft(tmp_path):
    index = build_index(tmp_path, {"1.0": OLD | BUILT, "2.0": NEW | BUILT})

    def drafted(files, around=None):
        inside = {f"src/lib/{path}": text for path, text in files.items()}
        folder = write_files(tmp_path / "checkout", inside | (around or {}))
        with open_source(str(folder), tmp_path) as source:
            [checkout] = checkouts_in(source, folder.name, index.libraries())
            return draft_index(index, checkout, tmp_path / "draft")

    return drafted


def test_only_edited_modules_are_read(draft, monkeypatch):
    read, original = [], checkouts.read_source
    monkeypatch.setattr(
        checkouts, "read_source", lambda *given: read.append(given[0].module) or original(*given)
    )
    found = draft(NEW | {"b.py": "D = 1\n"})
    assert (read, found.changed_modules) == (["lib.b"], 1)
    assert [found.index.lookup("lib.b.B", each).exists for each in ("2.0", found.version)] == [True, False]


def test_windows_line_ends_are_no_edit(draft):
    assert draft({path: text.replace("\n", "\r\n") for path, text in NEW.items()}).changed_modules == 0


def test_a_namespace_package_is_known_by_its_folder(tmp_path):
    files = {"/mega/core/__init__.py": "", "/mega/core/a.py": "A = 1\n", "/mega/core/b.py": ""}
    index = build_index(tmp_path, {"1.0": files}, "mega")
    folder = write_files(tmp_path / "mega", {"core/__init__.py": "", "core/a.py": "", "core/b.py": ""})
    with open_source(str(folder), tmp_path) as source:
        [checkout] = checkouts_in(source, "mega", index.libraries())
        found = draft_index(index, checkout, tmp_path / "draft")
    assert found.index.lookup("mega.core.a.A", found.version).exists is False


def test_many_edited_modules_are_read_by_workers(draft, monkeypatch):
    monkeypatch.setattr(checkouts, "PARALLEL_BYTES", 1)
    assert draft(NEW | {"b.py": "D = 1\n"}).index.lookup("lib.b.D").exists


def test_without_a_version_it_is_the_release_that_it_is_most_like(draft):
    found = draft(OLD)
    assert (found.version, found.base, found.states_version) == ("1.0+local", "1.0", False)
    assert found.index.releases("lib") == ["1.0", "1.0+local", "2.0"]


@pytest.mark.parametrize(
    ("assigned", "name", "version"),
    [('__version__ = "2.1.dev0"', "lib", "2.1.dev0"), ("", "lib", "1.5"), ("", "fork", "2.0+local")],
)
def test_the_modules_version_beats_the_metadata_and_a_forks_counts_for_nothing(
    draft, assigned, name, version
):
    project = {"pyproject.toml": f'[project]\nname = "{name}"\nversion = "1.5"'}
    assert draft(NEW | {"__init__.py": assigned}, project).version == version


def test_what_only_a_build_makes_is_not_taken_for_removed(draft):
    found = draft({path: text for path, text in NEW.items() if path != "c.py"})
    names = ("lib._C", "lib._version.built", "lib.c")
    assert [found.index.lookup(name, found.version).exists for name in names] == [True, True, False]


def test_a_package_that_only_shares_the_name_is_not_the_library(draft):
    assert draft({"__init__.py": "", "plugin.py": ""}) is None


def test_a_folder_that_cannot_be_read_is_not_taken_for_removed(draft, tmp_path):
    (tmp_path / "checkout/src/lib").mkdir(parents=True)
    (tmp_path / "checkout/src/lib/models").symlink_to(tmp_path / "wheels")
    with pytest.raises(InputError, match="The folder src/lib/models of lib is not read: a symbolic link"):
        draft(NEW)
