import pytest

from tests.curating import Desk, load_rows, make_curator, patch_of


@pytest.fixture
def desk(db):
    return Desk(make_curator("first"))


@pytest.fixture
def other_desk(db):
    return Desk(make_curator("second"))


@pytest.fixture
def patch(db):
    """One of three listed rows."""
    load_rows(
        "modeling_llama.LlamaMLP = FastMLP",
        "modeling_llama.LlamaRMSNorm = FastNorm",
        "setattr(module, name, value)",
    )
    return patch_of("LlamaMLP")
