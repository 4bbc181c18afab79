import pytest

from tests.scanner.snippets import LLAMA

IMPORT = "from unittest import mock\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"mock.patch('{LLAMA}.rotate_half', fast).start()", ["3 L.rotate_half"]),
        ("with mock.patch.object(LlamaMLP, 'forward', new=fast): run()", ["3 L.LlamaMLP.forward"]),
        ("mock.patch.multiple(LlamaMLP, forward=fast).start()", ["3 L.LlamaMLP.forward"]),
        ("mock.patch.dict(ml.ACT2FN, {'silu': Fast}).start()", ["3 transformers.activations.ACT2FN[silu]"]),
        ("@mock.patch('torch.cuda.is_available', fast)\ndef run(): pass", ["3 torch.cuda.is_available"]),
        (
            f"import wrapt; wrapt.wrap_function_wrapper('{LLAMA}', 'LlamaMLP.forward', f)",
            ["3 L.LlamaMLP.forward"],
        ),
        ("mock.patch('os.getcwd', fast).start()", []),
        ("mock.patch('acme.fix.helper', fast).start()", []),
        ("@router.patch('transformers.models')\ndef edit(): pass", []),
    ],
)
def test_mock_patch(found, code, expected):
    assert found(IMPORT + code) == expected


def test_a_with_block_is_temporary_and_a_started_patcher_is_not(scan):
    code = """
        from unittest.mock import patch
        def lasting():
            patch("torch.cat", fast).start()
        def passing():
            with patch("torch.stack", fast):
                run()
    """
    assert [(patch.temporary, patch.reads_original) for patch in scan(code).patches] == [
        (False, True),
        (True, True),
    ]
