"""Time `impact` on checkouts of transformers, against the shipped catalog. The targets are 20 s and 1 GB.

    python -m tests.benchmarks.impact [--runs 3]

A checkout is the newest shipped release's wheel, unpacked into `src/` and edited. The wheel comes from
PATCHATLAS_WHEEL_CACHE, or is downloaded. Memory is that of the largest process.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from packaging.version import Version

from catalog.locations import SHIPPED_INDEX
from catalog.sources.wheels import fetch_wheel
from catalog.upstream.store import open_index

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
MANY_MODULES = 300


def unpack(wheel, folder, release):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "src", [name for name in archive.namelist() if ".dist-info/" not in name])
    package, version = folder / "src/transformers", Version(release)
    edit(package / "__init__.py", f'"{release}"', f'"{version.major}.{version.minor + 1}.0.dev0"')
    return package


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def run_once(source):
    """Return the seconds, the CPU seconds, the megabytes and the report of one run."""
    started = time.perf_counter()
    with subprocess.Popen([*MANAGE, "impact", source, "--format", "json"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, json.loads(output)


def measure(label, source, runs):
    seconds, cpu, megabytes, reports = zip(*(run_once(source) for _ in range(runs)), strict=True)
    print(
        f"{label:<24} median {statistics.median(seconds):5.1f} s, worst {max(seconds):5.1f} s, "
        f"CPU {statistics.median(cpu):5.1f} s, {max(megabytes):4.0f} MB"
    )
    print("   ", *reports[0]["remarks"], reports[0]["verdict"], flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        home, checkout = Path(scratch, "home"), Path(scratch, "transformers")
        os.environ["PATCHATLAS_HOME"] = str(home)
        os.environ.pop("DATABASE_URL", None)
        subprocess.run([*MANAGE, "load"], check=True, stdout=subprocess.DEVNULL)
        release = open_index(home, SHIPPED_INDEX).releases("transformers")[-1]
        cache = Path(os.environ.get("PATCHATLAS_WHEEL_CACHE", home / "wheels"))
        package = unpack(fetch_wheel("transformers", release, cache), checkout, release)

        edit(package / "models/llama/modeling_llama.py", "apply_rotary_pos_emb", "apply_rope")
        measure("One renamed function", checkout, runs)
        models = sorted(package.glob("models/*/modeling_*.py"), key=lambda path: -path.stat().st_size)
        for path in models[:MANY_MODULES]:
            edit(path, "attention_mask", "padding_mask")
        measure(f"{MANY_MODULES} edited models", checkout, runs)
        for path in package.rglob("*.py"):
            path.write_bytes(path.read_bytes() + b"\n")
        measure("Every module edited", checkout, runs)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
