"""Time the symbol index: adding a release, against griffe if a Python that has it is given, and look-ups.

    python -m tests.benchmarks.index [--griffe PYTHON] [--runs 3]

The wheel comes from the wheel cache, and is downloaded if it is not there.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from catalog import locations
from catalog.sources.wheels import fetch_wheel
from catalog.upstream.files import CHECKSUM_BYTES
from catalog.upstream.index import SymbolIndex
from catalog.upstream.status import upstream_status
from catalog.upstream.store import index_path, open_index

LIBRARY, RELEASE, BEFORE = "transformers", "5.27.0", "5.26.0"
TARGETS = 3000
ADD = """
import sys, pathlib
from catalog.upstream.build import add_releases
add_releases(pathlib.Path(sys.argv[1]), [(sys.argv[2], sys.argv[3])], pathlib.Path(sys.argv[4]))
"""
GRIFFE = "import griffe, sys; griffe.load(sys.argv[1], search_paths=[sys.argv[2]], allow_inspection=False)"


def run(command, environment=None):
    """Wall seconds, CPU seconds, and the megabytes of the largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def manage(home, cache, *arguments):
    places = {"PATCHATLAS_HOME": str(home), "PATCHATLAS_WHEEL_CACHE": str(cache)}
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | places
    return run([sys.executable, locations.SHIPPED / "manage.py", *arguments], environment)


def report(label, measures):
    wall, cpu, memory = map(statistics.median, zip(*measures, strict=True))
    print(f"{label:34} {wall:6.2f} s  {cpu:6.2f} CPU s  {memory:5.0f} MB")
    return wall


def without_the_release(folder):
    """The full index as it stood before RELEASE. Later rows are cut off, which is quicker than a rebuild."""
    later = open_index(folder, locations.SHIPPED_INDEX).releases(LIBRARY)
    with sqlite3.connect(index_path(folder)) as connection:
        connection.execute("UPDATE meta SET value = 'earlier' WHERE key = 'fingerprint'")
        chosen = "SELECT id FROM releases WHERE library = ? AND version IN (SELECT value FROM json_each(?))"
        for table, column in (("bindings", "release"), ("sources", "release"), ("releases", "id")):
            versions = json.dumps(later[later.index(BEFORE) + 1 :])
            connection.execute(f"DELETE FROM {table} WHERE {column} IN ({chosen})", (LIBRARY, versions))
    connection.close()
    # With its old checksum the file would count as damaged, and be rebuilt with the release in it.
    with index_path(folder).open("r+b") as stream:
        stream.seek(CHECKSUM_BYTES.start)
        stream.write(bytes(4))
    return index_path(folder)


def time_indexing(folder, griffe, runs):
    wheel = fetch_wheel(LIBRARY, RELEASE, locations.wheel_cache())
    earlier, work = without_the_release(folder / "earlier"), folder / "work.sqlite"

    def add(start):
        work.unlink(missing_ok=True)
        if start:
            shutil.copy(start, work)
        return run([sys.executable, "-c", ADD, work, LIBRARY, RELEASE, wheel.parent])

    def whole_command():
        shutil.rmtree(folder / "copy", ignore_errors=True)
        shutil.copytree(earlier.parent, folder / "copy")
        return manage(folder / "copy", wheel.parent, "index", f"{LIBRARY}=={RELEASE}")

    manage(earlier.parent, wheel.parent, "load")
    assert SymbolIndex(earlier).releases(LIBRARY)[-1] == BEFORE
    report(f"{RELEASE} after {BEFORE}", [add(earlier) for _ in range(runs)])
    warm = report("the same, as the whole command", [whole_command() for _ in range(runs)])
    cold = report(f"{RELEASE} into an empty index", [add(None) for _ in range(runs)])
    if griffe:
        zipfile.ZipFile(wheel).extractall(folder / "unpacked")
        command = [griffe, "-c", GRIFFE, LIBRARY, folder / "unpacked"]
        rival = report("griffe.load", [run(command) for _ in range(runs)])
        print(
            f"faster than griffe: {rival / warm:.1f} times after the release before, {rival / cold:.1f} cold"
        )


def sample_targets(index):
    """Seeded: own and inherited methods, module members, top-level exports and names that never existed."""
    chance = random.Random(0)
    models = list(index.model_classes().items())
    methods = ["forward", "__init__", "from_pretrained", "generate", "_update_causal_mask", "_marker"]
    names = set()
    while len(names) < TARGETS:
        name, model = chance.choice(models)
        module = model.path.rpartition(".")[0]
        member = chance.choice(["apply_rotary_pos_emb", "create_causal_mask", "CrossEntropyLoss", name])
        method = chance.choice(methods)
        names.add(
            chance.choice([f"{model.path}.{method}", f"{module}.{member}", f"{LIBRARY}.{name}.{method}"])
        )
    return sorted(names)


def timed(label, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{label:34} {time.perf_counter() - wall:6.2f} s  {time.process_time() - cpu:6.2f} CPU s")


def time_look_ups(home):
    timed("first open, which unpacks", lambda: open_index(home, locations.SHIPPED_INDEX))
    timed("a later open", lambda: open_index(home, locations.SHIPPED_INDEX))
    names = sample_targets(open_index(home, locations.SHIPPED_INDEX))
    jobs = {
        f"history of {TARGETS:,} targets": lambda index: [index.history(name) for name in names],
        f"upstream status of {TARGETS:,} targets": lambda index: [
            upstream_status(index, name) for name in names
        ],
        "model classes": SymbolIndex.model_classes,
        "inheritors of from_pretrained": lambda index: index.inheritors(
            f"{LIBRARY}.PreTrainedModel.from_pretrained"
        ),
    }
    for label, job in jobs.items():
        timed(label, lambda job=job: job(SymbolIndex(index_path(home))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--griffe", metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=3, help="0 times only the look-ups")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # A child process starts with its parent's peak memory, so the small parent goes first.
        if options.runs:
            time_indexing(Path(folder), options.griffe, options.runs)
        time_look_ups(Path(folder) / "home")


if __name__ == "__main__":
    main()
