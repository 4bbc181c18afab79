import pytest

from catalog.sources.opening import open_source

HEAD = "Name: acme\nVersion: 1.0\n"


def described(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with open_source(str(tmp_path), tmp_path) as source:
        return source.info


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "PKG-INFO",
            HEAD + "Requires-Dist: Transformers (<5,>=4.50)\nRequires-Dist: transformers; extra == 'x'",
        ),
        ("PKG-INFO", HEAD + "Requires-Dist: transformers>=4.50,<5; extra == 'hf'"),
        (
            "pyproject.toml",
            "[project]\nname='acme'\nversion='1.0'\ndependencies=['transformers[torch]>=4.50,<5']",
        ),
        ("pyproject.toml", "[tool.poetry]\nname='acme'\nversion='1.0'\ndependencies={transformers='^4.50'}"),
        (
            "setup.cfg",
            "[metadata]\nname=acme\nversion=1.0\n[options]\ninstall_requires=\n transformers>=4.50,<5",
        ),
        ("setup.py", "setup(name='acme', version='1.0', install_requires=['transformers>=4.50,<5'])"),
    ],
)
def test_each_way_to_declare_a_project(tmp_path, name, text):
    info = described(tmp_path, name, text)
    assert (info.distribution, info.version, info.requires) == ("acme", "1.0", {"transformers": ">=4.50,<5"})


def test_extras_that_disagree_give_what_they_share(tmp_path):
    lines = "Requires-Dist: transformers>=4,<5; extra == 'a'\nRequires-Dist: transformers>=4,<6; extra == 'b'"
    assert described(tmp_path, "PKG-INFO", HEAD + lines).requires == {"transformers": ">=4"}


def test_markers_are_evaluated_for_linux(tmp_path):
    lines = "transformers<4; sys_platform == 'win32'\ntransformers>=5; sys_platform == 'linux'  # why\n-e ."
    assert described(tmp_path, "requirements.txt", lines).requires == {"transformers": ">=5"}


@pytest.mark.parametrize("text", ["[project", "project = 3", "[project]\nname = 3\ndependencies = 4"])
def test_a_broken_declaration_counts_as_none(tmp_path, text):
    info = described(tmp_path, "pyproject.toml", text)
    assert (info.distribution, info.requires) == (None, {})


@pytest.mark.parametrize("marker", ["", "; extra == 'hf'"])
def test_several_lines_for_one_package_all_hold(tmp_path, marker):
    lines = f"Requires-Dist: trl>=0.7{marker}\nRequires-Dist: trl<=0.23.0{marker}"
    assert described(tmp_path, "PKG-INFO", HEAD + lines).requires == {"trl": ">=0.7,<=0.23.0"}


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("'~4.50.1'", ">=4.50.1,<4.51"),
        ("'^0.14'", ">=0.14,<0.15"),
        ("'^4.50 || ~5.1'", ">=4.50,<5 || >=5.1,<5.2"),
        ("'>=4.40 <4.50'", ">=4.40,<4.50"),
        ("{version='4.50.0', extras=['torch']}", "==4.50.0"),
        ("[{version='^4.50', python='<3.10'}, {version='^5', python='>=3.10'}]", ">=4.50,<5 || >=5,<6"),
        ("'*'", ""),
    ],
)
def test_poetrys_constraints_are_read(tmp_path, constraint, expected):
    text = f"[tool.poetry]\nname='acme'\n[tool.poetry.dependencies]\ntransformers={constraint}"
    assert described(tmp_path, "pyproject.toml", text).requires == {"transformers": expected}
