"""Time one `scan` command on several projects, then a rescan, and optionally semgrep on the same files.

python -m tests.benchmarks.scan SOURCE... [--semgrep PROGRAM --rules FILE]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from catalog import locations
from catalog.cores import cores
from catalog.sources.layout import is_test
from catalog.sources.opening import open_source
from catalog.sources.source import File

MANAGE = Path(__file__).parents[2] / "manage.py"
SCAN = [sys.executable, MANAGE, "scan", "--json"]


class Timing(NamedTuple):
    wall: float
    cpu: float
    output: bytes


def timed(command, env=None) -> Timing:
    cpu, start = children_cpu(), time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, env=env)
    return Timing(time.perf_counter() - start, children_cpu() - cpu, done.stdout)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def new_home():
    """Yield the environment of a home that has its database and index, and has scanned no source."""
    with tempfile.TemporaryDirectory() as home:
        # An installed package has its bytecode.
        env = os.environ | {"PATCHATLAS_HOME": home, "PYTHONDONTWRITEBYTECODE": ""}
        timed([*SCAN, MANAGE], env)
        yield env


def one_round(sources: list[str]) -> tuple[Timing, Timing]:
    """Return the timings of a scan and of a rescan, in a new home."""
    with new_home() as env:
        return timed([*SCAN, *sources], env), timed([*SCAN, *sources], env)


def peak_megabytes(sources: list[str]) -> int:
    """Return the most memory that the command and its children hold together.

    Shared pages count for each of them.
    """
    peak = 0
    with new_home() as env, subprocess.Popen([*SCAN, *sources], env=env, stdout=subprocess.DEVNULL) as scan:
        while scan.poll() is None:
            peak = max(peak, resident_bytes(scan.pid))
            time.sleep(0.02)
    return peak // 1024**2


def resident_bytes(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    return pages * resource.getpagesize() + sum(resident_bytes(int(child)) for child in children)


def write_files(sources: list[str], folder: Path) -> None:
    """Write the files that a scan reads to a folder, since semgrep needs them on disk. This is not timed."""
    for number, text in enumerate(sources):
        with open_source(text, locations.wheel_cache()) as source:
            wanted = [path for path in source.tree.paths() if path.endswith(".py") and not is_test(path)]
            for file in source.tree.read(wanted):
                if isinstance(file, File):
                    copy = folder / str(number) / file.path
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(file.data)


def run_semgrep(program: str, rules: Path, sources: list[str]) -> Timing:
    options = ["--metrics=off", "--disable-version-check", "--no-git-ignore", "--quiet", f"--jobs={cores()}"]
    with tempfile.TemporaryDirectory() as folder:
        write_files(sources, Path(folder))
        return timed([program, "scan", *options, "--config", rules, folder])


def report(label: str, timings: list[Timing]) -> float:
    wall, cpu = (statistics.median(each[column] for each in timings) for column in (0, 1))
    rounds = ", ".join(f"{each.wall:.2f}" for each in timings)
    print(f"{label}: {wall:.2f} s, {cpu:.1f} CPU s (the medians of {rounds})")
    return wall


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--semgrep", metavar="PROGRAM")
    parser.add_argument("--rules", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rounds, rivals = [], []
    for _ in range(options.rounds):  # in turns, since a shared host's speed drifts
        rounds.append(one_round(options.sources))
        if options.semgrep and options.rules:
            rivals.append(run_semgrep(options.semgrep, options.rules, options.sources))
    scans, rescans = zip(*rounds, strict=True)
    assert len({each.output for each in scans + rescans}) == 1, "the rounds gave different results"
    megabytes = peak_megabytes(options.sources)
    records = sum(len(json.loads(line)["patches"]) for line in scans[0].output.splitlines())
    print(f"{records} records on {cores()} cores")
    print(f"memory: {megabytes} MB at the peak, in all processes together")
    first, again = report("scan", scans), report("rescan", rescans)
    print(f"The rescan is {first / again:.1f} times faster.")
    holds = megabytes < 1024 and first / again >= 10
    if rivals:
        rival = report("semgrep", rivals)
        print(f"The scan is {rival / first:.1f} times faster than semgrep.")
        holds &= rival / first >= 3
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
