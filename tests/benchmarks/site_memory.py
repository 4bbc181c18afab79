"""The peak memory of one site process on the shipped catalog, as it serves ever heavier pages.

    python -m tests.benchmarks.site_memory [LOADED/HOME]

A given home is copied, not changed.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from tests.benchmarks.audit import PATCHING
from tests.benchmarks.site import LOG_IN, PAGES
from tests.benchmarks.site_running import Installation, fetch

_LARGEST = ("unslothai/unsloth", "unslothai/unsloth-zoo", "modelscope/ms-swift", "linkedin/Liger-Kernel")
_STAGES = {
    "every kind of page but those made of audits": PAGES,
    "an audit of five large packages, and four projects' strips": [
        "/audit/?" + "&".join(f"pin={name}" for name in (*PATCHING, "transformers==5.5.0")),
        *(f"/families/llama/strips/{name}/" for name in _LARGEST),
    ],
    "those four projects' grids": [f"/repositories/{name}/grid/" for name in _LARGEST],
}


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="patchatlas-benchmark-") as folder:
        shipped = Installation(Path(folder, "home"))
        if sys.argv[1:]:
            shutil.copytree(sys.argv[1], shipped.home)
        shipped.run("load")
        session = shipped.run("shell", "--no-imports", "-c", LOG_IN).strip()
        with shipped.serving(processes=1) as site:
            for stage, paths in _STAGES.items():
                started = time.perf_counter()
                for path in paths:
                    status, _ = fetch(site.port, quote(path, safe="/?&="), Cookie=f"sessionid={session}")
                    assert status == 200, (path, status)
                print(f"After {stage}: {site.peak_megabytes():.0f} MB, {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
