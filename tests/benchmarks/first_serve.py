"""Times the first `serve` on an empty home, side by side with 1.0.0.

    python -m tests.benchmarks.first_serve [--rounds N]

The clock runs from the start of the command until the list of patches answers. Both releases run from
compiled bytecode, as an installed wheel does, and take turns. Exits with 1 if this one's median is slower.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.site_running import fetch, free_port, running

CHECKOUT = Path(__file__).parents[2]
RELEASE_1_0_0 = "8795bf7"


def first_serve(source: Path, scratch: Path) -> tuple[float, float]:
    """Return the seconds until the current catalog answers, and until nothing is loading."""
    port = free_port()
    with tempfile.TemporaryDirectory(dir=scratch) as home:
        environment = os.environ | {
            "PATCHATLAS_HOME": home,
            "DATABASE_URL": "",
            "PYTHONPATH": str(source),
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        command = [sys.executable, "manage.py", "serve", "--bind", f"127.0.0.1:{port}"]
        start = time.monotonic()
        with running(command, port, cwd=source, env=environment, stderr=subprocess.DEVNULL):
            status, page = fetch(port, "/patches/")
            answered = time.monotonic() - start
            assert (status, b"transformers" in page) == (200, True)
            while json.loads(fetch(port, "/healthz")[1]).get("loading"):
                time.sleep(0.25)
            return answered, time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="After one that only compiles. Default: 3.")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        sources = {"1.0.0": scratch / "1.0.0", "this one": CHECKOUT}
        archive = subprocess.check_output(["git", "archive", RELEASE_1_0_0], cwd=CHECKOUT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(sources["1.0.0"], filter="data")
        times: dict[str, list[float]] = {name: [] for name in sources}
        for number in range(rounds + 1):
            for name, source in sources.items():
                answered, loaded = first_serve(source, scratch)
                label = f"round {number}" if number else "compiling"
                print(f"{label:9}  {name:8}  answers after {answered:4.1f} s, whole after {loaded:4.1f} s")
                if number:
                    times[name].append(answered)
    old, new = map(median, times.values())
    print(f"Medians: 1.0.0 {old:.1f} s, this one {new:.1f} s, {new / old:.2f} times as long.")
    return int(new > old)


if __name__ == "__main__":
    sys.exit(main())
