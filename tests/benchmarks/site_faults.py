"""Kills writers, reads while they write, and restarts PostgreSQL under the site. Stops at the first fault.

python -m tests.benchmarks.site_faults
"""

import argparse
import json
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import IncompleteRead
from itertools import count
from pathlib import Path

from catalog import locations
from tests.benchmarks.site_running import Installation, PostgreSQL, Site, fetch

_ROWS = 1500
_COUNT = "/api/v1/patches/?page_size=1"
_READ = [
    *("/", "/patches/?q=llama", "/matrix/", "/architectures/LlamaForCausalLM/", "/targets/", "/changes/"),
    *("/repositories/", "/export.csv?family=t5", "/healthz", _COUNT),
]
_CUT_OFF = 0  # an export that lost its database after it began; the client can tell
_numbers = count()


def new_list(folder: Path) -> list[object]:
    """A `load` command that adds patches to several new repositories."""
    number = next(_numbers)
    rows = [
        f"list{number}/r{row % 10}:f{row % 50}.py: LlamaModel.a{row % 200} = f{row}" for row in range(_ROWS)
    ]
    (path := folder / f"{number}.json").write_text(json.dumps(rows))
    return ["load", path]


def new_scan(folder: Path) -> list[object]:
    """A `scan --save` command that adds patches to a new repository."""
    number = next(_numbers)
    lines = [f"LlamaModel.a{row % 200} = lambda self: {row}" for row in range(_ROWS)]
    (path := folder / f"scan{number}.py").write_text(
        "\n".join(["from transformers import LlamaModel", *lines])
    )
    return ["scan", path, "--save", f"scanned/r{number}"]


def kill_at_random(installation: Installation, new: Callable[[Path], list[object]], trials: int) -> None:
    """The first half of a command's time goes into starting, so the kills fall in the second."""
    chance, outcomes, started = random.Random(1), Counter(), time.perf_counter()
    installation.run(*new(installation.home))
    seconds, after = time.perf_counter() - started, installation.run("export")
    for _ in range(trials):
        before, command = after, new(installation.home)
        process = installation.start(*command)
        time.sleep(chance.uniform(0.5, 1) * seconds)
        process.kill()
        process.wait()
        left = installation.run("export")
        installation.run(*command)
        after = installation.run("export")
        assert before != after and left in (before, after), f"{command} left a third state"
        outcomes["as before" if left == before else "as after"] += 1
    print(f"{command[0]} killed {trials} times: {dict(outcomes)}")


@contextmanager
def readers(site: Site) -> Iterator[tuple[Counter[int], set[int]]]:
    """Four clients read until the block ends. Gives their statuses, and the patch counts that they saw."""
    statuses, counts, done = Counter(), set(), threading.Event()

    def read(seed: int) -> list[int]:
        chance, seen = random.Random(seed), []
        while not done.is_set():
            try:
                status, content = fetch(site.port, path := chance.choice(_READ))
            except IncompleteRead:
                status = _CUT_OFF
            seen.append(status)
            if (path, status) == (_COUNT, 200):
                counts.add(json.loads(content)["count"])
        return seen

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(read, seed) for seed in range(4)]
        try:
            yield statuses, counts
        finally:
            done.set()
    statuses.update(status for client in clients for status in client.result())


def read_while_writing(installation: Installation, site: Site) -> None:
    start = json.loads(fetch(site.port, _COUNT)[1])["count"]
    with readers(site) as (statuses, counts):
        for _ in range(2):
            writers = [installation.start(*new(installation.home)) for new in (new_list, new_scan)]
            assert [writer.wait() for writer in writers] == [0, 0]
    assert set(statuses) == {200}, statuses
    assert counts <= {start + _ROWS * writes for writes in range(5)}, counts
    assert json.loads(fetch(site.port, _COUNT)[1])["count"] == start + _ROWS * 4
    print(f"reads during two loads and two scans: {dict(statuses)}, patch counts {sorted(counts)}")


def restart(server: PostgreSQL, site: Site) -> None:
    paths = [*(path for path in _READ if not path.startswith("/export")), "/audit/"]
    with readers(site) as (statuses, _):
        time.sleep(1)
        server.stop()
        away = {fetch(site.port, path)[0] for path in paths}
        assert away == {503}, away
        assert json.loads(fetch(site.port, "/healthz")[1])["status"] == "unavailable"
        server.start()
        back = {fetch(site.port, path)[0] for path in paths * 4}
        assert back == {200}, back
    assert set(statuses) - {_CUT_OFF} == {200, 503}, (statuses, site.log.read_text()[-3000:])
    print(f"reads across a restart of PostgreSQL: {dict(statuses)}; every request after it was answered")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="Kills of each command on each database.")
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory(prefix="patchatlas-faults-") as folder, PostgreSQL() as server:
        for name, url in (("PostgreSQL", server.new_database("faults")), ("SQLite", "")):
            print(f"## {name}")
            installation = Installation(Path(folder, name), url)
            installation.run("load", locations.FIXTURES / "patches.json")
            with installation.serving(export_rate="0") as site:
                read_while_writing(installation, site)
                if url:
                    restart(server, site)
            for new in (new_list, new_scan):
                kill_at_random(installation, new, trials)


if __name__ == "__main__":
    main()
