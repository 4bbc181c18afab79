"""With all checks together, deliberate code raises no alarm and its near misses do."""

import pytest

from tests.audit.harness import found, package
from tests.audit.snippets import ALARMS, QUIET, START


@pytest.mark.parametrize("case", QUIET)
def test_deliberate_code_is_quiet(index, case):
    assert found(index, "4.48.0", package(index, START + QUIET[case])) == []


@pytest.mark.parametrize("case", ALARMS)
def test_a_near_miss_is_reported(index, case):
    code, kind, severity = ALARMS[case]
    assert [each[:2] for each in found(index, "4.48.0", package(index, START + code))] == [(kind, severity)]
