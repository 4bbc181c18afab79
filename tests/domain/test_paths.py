import pytest

from catalog.domain.paths import package_path


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/kernels/patch.py", "kernels/patch.py"),
        ("python/engine/model.py", "engine/model.py"),
        ("plugins/fast/src/kernels/patch.py", "kernels/patch.py"),
        ("my-adapter/src/my_adapter/patch.py", "my_adapter/patch.py"),
        ("research/one/src/utils/patch.py", "research/one/src/utils/patch.py"),
        ("src/main.py", "src/main.py"),
        ("examples/run.py", "examples/run.py"),
    ],
)
def test_a_path_loses_only_what_a_wheel_would_lose(path, expected):
    assert package_path(path, {"kernels"}) == expected
