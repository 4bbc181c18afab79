"""Time scans of several projects on all cores, then rescans, and optionally semgrep on the same files.

python -m tests.benchmarks.scan SOURCE... [--semgrep PROGRAM --rules FILE]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from catalog import locations
from catalog.scanner.scan import scan_source
from catalog.sources.layout import is_test
from catalog.sources.opening import open_source
from catalog.sources.source import File
from catalog.upstream.store import open_index

CORES = len(os.sched_getaffinity(0))
# One spare worker keeps every core busy while the last large project finishes.
WORKERS = CORES + 1


def scan(home: Path, text: str) -> int:
    with open_source(text, locations.wheel_cache()) as source:
        return len(
            scan_source(source, open_index(home, locations.SHIPPED_INDEX), cache=home / "scans").patches
        )


def timed_scans(home: Path, sources: list[str]) -> tuple[float, int]:
    start = time.perf_counter()
    with ProcessPoolExecutor(WORKERS) as pool:
        found = sum(pool.map(partial(scan, home), sources))
    return time.perf_counter() - start, found


def timed_semgrep(program: str, rules: Path, sources: list[str], folder: Path) -> float:
    """semgrep needs files on disk. It gets those that a scan reads, and writing them is not timed."""
    for number, text in enumerate(sources):
        with open_source(text, locations.wheel_cache()) as source:
            wanted = [path for path in source.tree.paths() if path.endswith(".py") and not is_test(path)]
            for file in source.tree.read(wanted):
                if isinstance(file, File):
                    copy = folder / str(number) / file.path
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(file.data)
    options = ["--metrics=off", "--disable-version-check", "--no-git-ignore", "--quiet", f"--jobs={CORES}"]
    start = time.perf_counter()
    subprocess.run([program, "scan", *options, "--config", rules, folder], check=True, capture_output=True)
    return time.perf_counter() - start


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--semgrep", metavar="PROGRAM")
    parser.add_argument("--rules", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        open_index(home, locations.SHIPPED_INDEX)
        first, found = timed_scans(home, options.sources)
        usage, cpu = resource.getrusage(resource.RUSAGE_CHILDREN), children_cpu()
        again, _ = timed_scans(home, options.sources)
        megabytes = WORKERS * usage.ru_maxrss // 1024
        print(f"scan: {first:.1f} s on {CORES} cores, {cpu:.1f} CPU s, {found} records")
        print(f"memory: at most {megabytes} MB (the largest worker's peak, times {WORKERS})")
        print(f"rescan: {again:.2f} s, {first / again:.0f} times faster")
        holds = megabytes < 1024 and first / again >= 10
        if options.semgrep and options.rules:
            before = children_cpu()
            rival = timed_semgrep(options.semgrep, options.rules, options.sources, home / "files")
            cpu = children_cpu() - before
            print(f"semgrep: {rival:.1f} s, {cpu:.1f} CPU s, {rival / first:.1f} times as long")
            holds &= rival / first >= 3
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
