"""Apply real patches to tiny random models on the CPU, and compare what happens with the audit.

    python -m tests.benchmarks.runs WORK --python PYTHON [--package NAME] [--no-audit]

PYTHON is an interpreter with pip, torch, triton, pillow, einops, psutil and requests. Unlike the product,
it imports and runs the packages of `runs_plan`. The releases of transformers and the cells that were run are
kept in WORK, so a second call only compares, and needs no PYTHON. Delete WORK/cells to run the models again.
"""

import argparse
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from catalog import locations
from catalog.sources.wheels import fetch_wheel
from tests.benchmarks.runs_comparison import compare
from tests.benchmarks.runs_outcomes import outcomes
from tests.benchmarks.runs_plan import RELEASES, TRIALS

ROOT = Path(__file__).parents[2]


def install_transformers(python, release, work):
    """Return a folder with the release and the libraries that it pins."""
    folder = work / "transformers" / release
    if not folder.exists():
        wheel = fetch_wheel("transformers", release, locations.wheel_cache())
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-compile", "--target", folder, wheel], check=True
        )
    return folder


def unpack(package, work):
    folder = work / "packages" / package
    if not folder.exists():
        with zipfile.ZipFile(fetch_wheel(*package.split("=="), locations.wheel_cache())) as wheel:
            wheel.extractall(folder)


def run_release(python, release, packages, work):
    for package in packages:
        unpack(package, work)
    (work / "cells" / release).mkdir(parents=True, exist_ok=True)
    environment = os.environ | {
        "PYTHONPATH": str(install_transformers(python, release, work)),
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
        # Compiling torch anew in each process would take longer than the models do.
        "PYTHONDONTWRITEBYTECODE": "",
        "TORCHDYNAMO_DISABLE": "1",
    }
    log = work / "cells" / release / "log.txt"
    with log.open("w") as errors:
        command = [python, "-m", "tests.benchmarks.runs_cells", work, release, *packages]
        if subprocess.run(command, cwd=ROOT, env=environment, stderr=errors).returncode:
            sys.exit(f"The cells of transformers {release} could not be run: see {log}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=lambda text: Path(text).resolve(), metavar="WORK")
    parser.add_argument("--python", type=os.path.abspath, help="the path of an interpreter with torch")
    parser.add_argument("--package", default="", metavar="NAME", help="only pins that start with this")
    parser.add_argument("--no-audit", action="store_true", help="stop after writing WORK/outcomes.json")
    options = parser.parse_args()
    packages = [trial.package for trial in TRIALS if trial.package.startswith(options.package)]
    if not packages:
        parser.error(f"no package of the plan starts with {options.package}")

    cells = []
    for release in RELEASES:
        files = {package: options.work / "cells" / release / f"{package}.json" for package in packages}
        if missing := [package for package, file in files.items() if not file.exists()]:
            if not options.python:
                parser.error(f"--python is needed: {missing[0]} has not been run with transformers {release}")
            run_release(options.python, release, missing, options.work)
        cells += [cell for file in files.values() for cell in json.loads(file.read_text())]

    found = outcomes(cells)
    (options.work / "outcomes.json").write_text("[\n" + ",\n".join(map(json.dumps, found)) + "\n]\n")
    print(f"{len(cells)} cells, of which {sum(bool(cell['error']) for cell in cells)} crash")
    if not options.no_audit:
        compare(found)


if __name__ == "__main__":
    main()
