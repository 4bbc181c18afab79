"""A write under a test for a device is for that hardware alone."""

import pytest

WRITE = "llama.LlamaMLP.forward = fast"


@pytest.fixture
def hardware(scan):
    return lambda code: [patch.hardware for patch in scan(code).patches]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("is_torch_npu_available()", "npu"),
        ("is_npu_available", "npu"),
        ("utils.is_habana_available() and ready()", "hpu"),
        ("torch.xpu.is_available()", "xpu"),
        ("torch.version.hip", "rocm"),
        ("device.type == 'npu'", "npu"),
        ("get_device_name() == 'hpu'", "hpu"),
        ("is_torch_npu_available() or is_ascend()", "npu"),
        ("is_torch_npu_available() or is_torch_xpu_available()", None),
        ("is_torch_npu_available() or forced()", None),
        ("not is_torch_npu_available()", None),
        ("device.type != 'npu'", None),
        ("tensor.is_cpu", None),
        ("device.type == 'cpu'", None),
        ("name == 'npu'", None),
        ("is_input_available()", None),
    ],
)
def test_a_test_around_the_write(hardware, test, expected):
    assert hardware(f"if {test}:\n    {WRITE}") == [expected]


def test_an_early_return_on_other_hardware(hardware):
    assert hardware(f"def apply():\n    if not is_npu_available():\n        return\n    {WRITE}") == ["npu"]


def test_a_file_that_imports_a_driver(hardware):
    assert hardware(f"import torch_npu\n{WRITE}") == ["npu"]


def test_a_driver_that_may_be_missing_proves_nothing(hardware):
    assert hardware(f"try:\n    import torch_npu\nexcept ImportError:\n    pass\n{WRITE}") == [None]


@pytest.mark.parametrize(("other", "expected"), [("", "npu"), ("from acme.model import ascend", None)])
def test_a_test_around_the_import_of_the_patching_module(scan_files, other, expected):
    files = {
        "acme/__init__.py": other,
        "acme/model/__init__.py": "if is_torch_npu_available():\n    from . import ascend",
        "acme/model/ascend.py": f"from transformers.models.llama import modeling_llama as llama\n{WRITE}",
    }
    assert [patch.hardware for patch in scan_files(files).patches] == [expected]
