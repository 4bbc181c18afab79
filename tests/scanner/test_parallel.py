import multiprocessing
import os
import resource
import signal
from pathlib import Path

import pytest

from catalog.domain.errors import InputError
from catalog.domain.vocabulary import MODEL_LIBRARIES
from catalog.scanner import parallel
from catalog.scanner.cache import FinishedScan
from catalog.scanner.parallel import finish_all
from catalog.scanner.pending import PendingScan
from catalog.scanner.scan import take_in
from catalog.sources.opening import open_source
from tests.scanner.snippets import PRELUDE


@pytest.fixture
def work(tmp_path, index):
    """Five sources, of one to five patches."""
    found = []
    for count in range(1, 6):
        path = tmp_path / f"fix{count}.py"
        path.write_text(PRELUDE + "LlamaMLP.forward = wrap(fast)\n" * count)
        with open_source(str(path), tmp_path) as source:
            found.append(take_in(source, index, libraries=MODEL_LIBRARIES, cache=None, include_tests=False))
    return found


def test_children_give_what_this_process_gives_in_the_order_asked(work):
    here = [each.run(lambda done, total: None) for each in work]
    assert [len(scan.read().patches) for scan in here] == [1, 2, 3, 4, 5]
    shares = {}
    assert finish_all([here[0], *work[1:]], shares.__setitem__) == here
    assert shares == dict.fromkeys([1, 2, 3, 4], 1.0)


def test_the_first_scan_runs_while_later_sources_open_and_ends_if_one_fails(work, monkeypatch):
    def opening():
        yield work[0]
        assert len(multiprocessing.active_children()) == 1
        raise InputError("The second does not exist.")

    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(PendingScan, "run", lambda self, progress: signal.pause())
    with pytest.raises(InputError, match="second does not exist"):
        finish_all(opening(), lambda at, share: None)
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(
    ("cores", "busy"), [(1, [0, 0, 0, 0, 0]), (2, [0, 1, 2, 2, 2]), (64, [0, 1, 2, 3, 3])]
)
def test_scans_at_once_follow_the_cores_up_to_four(work, monkeypatch, cores, busy):
    class OneEndsAtATime(list):
        busy = property(len)
        close = list.clear

        def start(self, at, pending):
            seen.append(len(self))
            self.append(at)

        def messages(self):
            return [(self.pop(0), FinishedScan(""))]

    seen = []
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    monkeypatch.setattr(parallel, "_Children", OneEndsAtATime)
    assert len(finish_all(work, lambda at, share: None)) == 5
    assert seen == busy


def test_a_killed_child_is_an_error_and_ends_the_others(work, monkeypatch):
    def run(self, progress):
        if self is work[-1]:
            os.kill(os.getpid(), signal.SIGKILL)
        signal.pause()

    monkeypatch.setattr(PendingScan, "run", run)
    with pytest.raises(InputError, match="killed, perhaps for want of memory"):
        finish_all(work, lambda at, share: None)
    assert multiprocessing.active_children() == []


def test_a_scan_that_runs_out_of_memory_is_an_error_and_is_not_cached(tmp_path, index, monkeypatch):
    def run_in_little_memory(self, progress):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 20 * 1024**2,) * 2)
        return run(self, progress)

    run, path, cache = PendingScan.run, tmp_path / "fix.py", tmp_path / "scans"
    path.write_text(PRELUDE + "LlamaMLP.forward = fast\n" + "a, b = c, d\n" * 300_000)
    with open_source(str(path), tmp_path) as source:
        pending = take_in(source, index, libraries=MODEL_LIBRARIES, cache=cache, include_tests=False)
    monkeypatch.setattr(PendingScan, "run", run_in_little_memory)
    with pytest.raises(InputError, match="The scan ran out of memory"):
        finish_all([pending], lambda at, share: None)
    assert not cache.exists()
