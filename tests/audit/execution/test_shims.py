"""Writes that put a removed name back on purpose."""

import pytest

from tests.audit.harness import findings, found, package
from tests.audit.snippets import IMPORT, QUIET, START


@pytest.mark.parametrize(
    ("source", "expected"), [("transformers.initialization", []), ("zorb.parts", ["no-effect"])]
)
def test_a_moved_name_that_is_put_back_is_a_shim(index, source, expected):
    text = f"""
        from transformers import modeling_utils
        def apply():
            from {source} import no_init_weights
            modeling_utils.no_init_weights = no_init_weights
    """
    zorb = package(index, text, parts="def no_init_weights(): ...")
    assert [each.kind for each in findings(index, "5.5.4", zorb)] == expected


def test_a_shim_in_another_file_puts_the_name_back(index):
    user = f"{START}{IMPORT}\nLlamaFlashAttention2.forward = ring"
    shim = START + QUIET["a shim"]
    assert found(index, "4.48.0", package(index, user, early=shim)) == []
    assert len(found(index, "4.48.0", package(index, user))) == 2
