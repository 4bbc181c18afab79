import pytest


def test_rewritten_source_is_one_patch_at_its_assignment(scan):
    code = """
        import inspect
        space = {}
        exec(inspect.getsource(LlamaMLP.forward).replace("a", "b"), space)
        LlamaMLP.forward = space["forward"]
    """
    result = scan(code)
    assert [patch.line for patch in result.patches] == [5]
    assert [(site.line, site.kind) for site in result.unread] == [(4, "exec")]


def test_an_assignment_in_text_is_an_unresolved_patch(found):
    assert found("def f(where): exec(f'{where}.spin = fast')") == ["2 ?exec(*.spin)"]


def test_an_assignment_that_is_spelt_out_has_its_target(found):
    assert found("exec('transformers.Trainer.log = fast')") == ["2 transformers.trainer.Trainer.log"]


@pytest.mark.parametrize(
    "code",
    [
        "def judge(answer): exec(answer, {})",
        "def f(name): exec(f'from transformers import {name}')",
        "def f(layer): exec(f'{layer}.weight = loaded')",
        "def f(): exec('config.debug = True')",
    ],
)
def test_other_uses_of_exec_are_left_out(scan, code):
    result = scan(code)
    assert (result.patches, result.unread) == ((), ())
