import io
import os
import tarfile
import zipfile

import pytest

from catalog.domain.errors import InputError
from catalog.domain.scan import LINK
from catalog.sources import archives, source
from catalog.sources.opening import installed_source, open_source
from catalog.sources.source import FILE_BYTES, File

METADATA = "Name: Acme_Fast\nVersion: 1.0\nRequires-Dist: transformers<5\n"


def contents(opened):
    wanted = [path for path in opened.tree.paths() if path.endswith(".py")]
    files = source.within_total(opened.tree.read(wanted))
    return {file.path: file.data if isinstance(file, File) else file.reason for file in files}


def read(path):
    with open_source(str(path), path.parent) as opened:
        return opened.info, contents(opened)


def write_zip(path, files, day=(2025, 3, 4)):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name, (*day, 0, 0, 0)), text, zipfile.ZIP_DEFLATED)
    return path


def write_tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(text or ""), 1_700_000_000
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../elsewhere.py"
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return path


def test_a_wheel_is_read_as_it_would_be_installed(tmp_path):
    files = {
        "acme-1.0.dist-info/METADATA": METADATA,
        "acme/a.py": "a",
        "acme-1.0.data/purelib/more/b.py": "b",
    }
    info, found = read(write_zip(tmp_path / "acme-1.0-py3-none-any.whl", files))
    assert found == {"acme/a.py": b"a", "more/b.py": b"b"}
    assert (info.kind, info.distribution, info.version, info.date) == (
        "wheel",
        "acme-fast",
        "1.0",
        "2025-03-04",
    )
    assert (info.packages, info.requires) == (("acme", "more"), {"transformers": "<5"})


def test_the_placeholder_date_of_a_reproducible_build_is_no_date(tmp_path):
    assert read(write_zip(tmp_path / "a.whl", {"a.py": ""}, day=(2020, 2, 2)))[0].date is None


def test_a_pin_is_taken_from_the_wheel_cache(tmp_path):
    write_zip(tmp_path / "acme-1.0-py3-none-any.whl", {"acme/a.py": "a"})
    with open_source("Acme==1.0", tmp_path) as opened:
        assert contents(opened) == {"acme/a.py": b"a"}


@pytest.mark.parametrize(("write", "name"), [(write_tar, "acme-1.0.tar.gz"), (write_zip, "acme-1.0.zip")])
def test_an_sdist_loses_its_top_folder_and_nothing_is_unpacked(tmp_path, write, name):
    files = {"acme-1.0/PKG-INFO": METADATA, "acme-1.0/src/acme/__init__.py": "a", "../out.py": "b"}
    info, found = read(write(tmp_path / name, files))
    assert found == {"src/acme/__init__.py": b"a", "../out.py": "its path leads out of the archive"}
    assert (info.kind, info.version, info.packages) == ("sdist", "1.0", ("acme",))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_links_and_large_members_of_an_archive_are_skipped(tmp_path):
    _, found = read(write_tar(tmp_path / "a.tgz", {"link.py": None, "big.py": "#" * (FILE_BYTES + 1)}))
    assert found == {"link.py": LINK, "big.py": source.TOO_LARGE}


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (source, "TOTAL_BYTES", "MB of Python"),
        (source, "ENTRIES", "files"),
        (archives, "TAR_BYTES", "unpacks to"),
    ],
)
def test_an_oversized_archive_is_refused(tmp_path, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match=message):
        read(write_tar(tmp_path / "a.tar.gz", {"a.py": "aa", "b.py": "bb"}))


@pytest.mark.parametrize("name", ["a.whl", "a.zip", "a.tar.gz", "a.pdf"])
def test_a_damaged_or_foreign_file_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(b"junk")
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize("text", ["", "no/such/folder", "acme", "--index-url=x==1", "a\0b", "x" * 5000])
def test_what_is_no_source_is_refused(tmp_path, text):
    with pytest.raises(InputError), open_source(text, tmp_path):
        pass


def test_a_folder_is_read_without_environments_pipes_or_ways_out(tmp_path):
    root = tmp_path / "project"
    for name in ("a.py", ".hidden/b.py", "env/pyvenv.cfg", "env/c.py", "../outside/d.py"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    (root / "out.py").symlink_to(tmp_path / "outside/d.py")
    (root / "away").symlink_to(tmp_path / "outside")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.py")
    outside = "a symbolic link that leads out of the tree"
    assert read(root)[1] == {
        "a.py": b"x",
        "out.py": outside,
        "away": outside,
        "pipe.py": "not a regular file",
    }


def test_one_file_is_a_source(tmp_path):
    (tmp_path / "fix.py").write_text("x")
    (tmp_path / "other.py").write_text("y")
    info, found = read(tmp_path / "fix.py")
    assert (info.kind, found) == ("file", {"fix.py": b"x"})


def test_an_installed_distribution_is_only_its_own_files(tmp_path):
    for name in ("mine.py", "theirs.py"):
        (tmp_path / name).write_text("x")
    opened = installed_source(tmp_path, ["mine.py", "gone.py", "../../bin/tool.py"], "acme", "1.0")
    assert contents(opened) == {"mine.py": b"x", "gone.py": "could not be read: No such file or directory"}
    assert (opened.info.distribution, opened.info.version) == ("acme", "1.0")


def test_a_named_python_file_is_read_whatever_its_real_ending(tmp_path):
    (tmp_path / "FIX.PY").write_text("a = 1")
    (tmp_path / "blob").write_text("b = 2")
    (tmp_path / "model.py").symlink_to("blob")
    assert read(tmp_path / "FIX.PY")[1] == {"FIX.py": b"a = 1"}
    assert read(tmp_path / "model.py")[1] == {"model.py": b"b = 2"}
