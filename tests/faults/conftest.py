import pytest


@pytest.fixture
def rounds(settings, request):
    """Multiplies the number of inputs: pytest tests/faults --rounds 20"""
    settings.RATES = {"audits": 0, "exports": 0}
    return request.config.getoption("rounds")
