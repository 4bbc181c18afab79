"""The site against Datasette, and against itself at 100,000 patches. docs/measurements.md has the figures.

python -m tests.benchmarks.site --datasette PATH/TO/datasette
python -m tests.benchmarks.site --datasette PATH/TO/datasette --only-search [--home LOADED/HOME]
"""

import argparse
import gzip
import json
import re
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, product
from pathlib import Path
from urllib.parse import quote, urlencode

from tests.benchmarks import site_datasette
from tests.benchmarks.site_clients import requests_per_second
from tests.benchmarks.site_loads import measure_loads
from tests.benchmarks.site_running import Installation, PostgreSQL, Site, fetch

_ROUNDS = 3
_LLAMA = "transformers.models.llama.modeling_llama"
_LIGER = "linkedin/Liger-Kernel"
_ADMIN_LISTS = ("patch", "repository", "architecture", "target", "sourcefile", "snapshot", "sighting")
PAGES = [
    *("/", "/patches/", "/patches/?q=llama", "/patches/?q=transformers", "/patches/?q=LlamaRMSNrom"),
    *("/patches/?sort=-family&page=60", "/patches/?architecture=LlamaForCausalLM"),
    *("/architectures/", "/architectures/LlamaForCausalLM/", "/families/qwen3_moe/"),
    *("/repositories/", "/repositories/?library=transformers", f"/repositories/{_LIGER}/"),
    f"/repositories/{_LIGER}/files/src/liger_kernel/transformers/monkey_patch.py",
    *("/files/", "/files/?q=patch", "/targets/", "/targets/?q=forward"),
    *(f"/targets/{_LLAMA}.LlamaForCausalLM.forward/", f"/targets/{_LLAMA}/"),
    *("/matrix/", f"/compare/?repository={_LIGER}&repository=unslothai/unsloth"),
    *("/releases/transformers/", "/releases/transformers/changes/?from=4.57.1&to=5.0.0"),
    *("/changes/", "/changes/feed.atom", "/audit/", "/sitemap-targets.xml", "/api/docs/"),
    *("/api/v1/patches/", "/api/v1/patches/?q=llama&page_size=1000", "/api/v1/targets/"),
    *("/admin/", "/admin/catalog/patch/?q=llama", "/admin/catalog/patch/?queue=unresolved"),
    *(f"/admin/catalog/{model}/" for model in _ADMIN_LISTS),
]
LOG_IN = """
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get_or_create(username="bench", is_staff=True, is_superuser=True)[0])
print(client.session.session_key)
"""


class Benchmark:
    def __init__(self, folder: Path, datasette: str, seconds: float) -> None:
        self.folder, self.datasette, self.seconds = folder, datasette, seconds
        self.queries: list[str] = []

    def measure(self, database: str, server: PostgreSQL | None, *, only_loads: bool) -> None:
        def new(name: str) -> Installation:
            return Installation(
                self.folder / f"{database}-{name}", server.new_database(name) if server else ""
            )

        shipped = new("shipped")
        print(f"\n## {database}")
        for name in ("empty", "filled"):
            started = time.perf_counter()
            with shipped.serving() as site:
                assert fetch(site.port, "/")[0] == 200
                print(f"serve, first answer on a home that is {name}: {time.perf_counter() - started:.1f} s")
        export = self.folder / "shipped.json"
        shipped.run("export", "-o", export)
        large = measure_loads(new, export)
        if not only_loads:
            self.queries = self.queries or site_datasette.varied_queries(export)
            self.compare_pages(self.serve(shipped, "shipped"), self.serve(large, "large"))

    def measure_search(self, loaded_home: Path | None) -> None:
        """Race Datasette on the shipped catalog in SQLite. A given home is copied, not changed."""
        shipped = Installation(self.folder / "home")
        if loaded_home:
            shutil.copytree(loaded_home, shipped.home)
        shipped.run("load")  # brings a copied home up to date, so that `serve` merges nothing meanwhile
        export = self.folder / "shipped.json"
        shipped.run("export", "-o", export)
        self.queries = site_datasette.varied_queries(export)
        with shipped.serving(cache_megabytes="0") as site:
            rival_database = self.rival_database(fetch(site.port, "/export.json")[1], "shipped")
            print(f"shipped: {self.race(shipped, site, rival_database)}")
            print(f"shipped: a worker's peak after the searches is {site.peak_megabytes():.0f} MB")

    def serve(self, installation: Installation, size: str) -> dict[str, tuple[float, float, int]]:
        """Race Datasette, and return each page's first and median milliseconds and its compressed bytes."""
        session = installation.run("shell", "--no-imports", "-c", LOG_IN).strip()
        with installation.serving(cache_megabytes="0") as site:
            for path in ("/export.csv", "/export.json?sort=family", "/export.json"):
                started, export = time.perf_counter(), fetch(site.port, path)[1]
                print(
                    f"{size}: {path} is {len(export) / 1e6:.0f} MB, in {time.perf_counter() - started:.1f} s"
                )
            print(f"{size}: a worker's peak after the exports is {site.peak_megabytes():.0f} MB")
            pages = {path: _page_figures(site, path, session) for path in PAGES}
            print(f"{size}: {self.race(installation, site, self.rival_database(export, size))}")
            print(f"{size}: a worker's peak after every page and search is {site.peak_megabytes():.0f} MB")
        return pages

    def rival_database(self, export: bytes, size: str) -> Path:
        path = self.folder / size / "rival.db"
        if not path.exists():
            path.parent.mkdir()
            patches = json.loads(export)["patches"]
            print(f"{size}: {len(patches):,} patches, {len(self.queries)} queries")
            site_datasette.write_database(patches, path)
        return path

    def race(self, installation: Installation, uncached: Site, rival_database: Path) -> str:
        """Return a report of each server's requests a second.

        The servers take turns and each keeps its best round, so other work on the machine matters less.
        """
        # With no role or state chosen, the page has every row that Datasette has.
        ours = [f"/patches/?{urlencode({'q': query})}&role=&state=" for query in self.queries]
        theirs = list(map(site_datasette.search_path, self.queries))
        with (
            installation.serving() as cached,
            site_datasette.serving(self.datasette, rival_database) as rival,
        ):
            page = fetch(rival, theirs[0])[1].decode()
            assert page.count('class="col-id type-') == 50
            assert len(re.findall('class="facet-info[ "]', page)) == len(site_datasette.FACETS)
            runners = {
                "Datasette": (rival, theirs),
                "no cache": (uncached.port, ours),
                "repeated": (cached.port, ours[:20]),
            }
            best: dict[tuple[int, str], float] = {}
            for _, clients, name in product(range(_ROUNDS), (8, 1), runners):
                port, paths = runners[name]
                rate = requests_per_second(port, cycle(paths), clients, self.seconds)
                best[clients, name] = max(rate, best.get((clients, name), 0))
        return "requests a second" + "".join(
            f"\n  {name}, {clients} at once: {rate:.1f} ({rate / best[clients, 'Datasette']:.1f}x)"
            for (clients, name), rate in best.items()
        )

    @staticmethod
    def compare_pages(shipped: dict, large: dict) -> None:
        print("ms: shipped (first)  large (first)  allowed | kB: shipped  large")
        for path in PAGES:
            (first, usual, weight), (large_first, large_usual, large_weight) = shipped[path], large[path]
            allowed = 3 * usual + 100
            heavy = max(weight, large_weight) > 100_000 and not path.startswith(("/matrix/", "/admin/"))
            print(
                f"{usual:6.0f} ({first:5.0f}) {large_usual:6.0f} ({large_first:5.0f}) {allowed:6.0f} | "
                f"{weight / 1000:5.0f} {large_weight / 1000:5.0f} {path}"
                + " TOO SLOW" * (large_usual > allowed)
                + " TOO HEAVY" * heavy
            )


def _page_figures(site: Site, path: str, session: str) -> tuple[float, float, int]:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        status, content = fetch(site.port, quote(path, safe="/?&="), Cookie=f"sessionid={session}")
        times.append((time.perf_counter() - started) * 1000)
        assert status == 200, (path, status)
    return times[0], statistics.median(times), len(gzip.compress(content, 6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--datasette", default="datasette", help="The program, from an environment of its own."
    )
    parser.add_argument("--seconds", type=float, default=2, help="The length of each round.")
    parser.add_argument("--database", choices=["SQLite", "PostgreSQL"], help="Default: both.")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only-loads", action="store_true", help="Measure no page. Needs no Datasette.")
    part.add_argument(
        "--only-search", action="store_true", help="Only race Datasette, on the shipped catalog in SQLite."
    )
    parser.add_argument("--home", type=Path, help="With --only-search: a loaded home to start from.")
    options = parser.parse_args()
    if options.home and not options.only_search:
        parser.error("--home needs --only-search.")
    if options.only_search and options.database == "PostgreSQL":
        parser.error("--only-search measures SQLite alone.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchatlas-benchmark-")))
        benchmark = Benchmark(folder, options.datasette, options.seconds)
        if options.only_search:
            benchmark.measure_search(options.home)
            return
        if options.database != "PostgreSQL":
            benchmark.measure("SQLite", None, only_loads=options.only_loads)
        if options.database != "SQLite":
            benchmark.measure("PostgreSQL", stack.enter_context(PostgreSQL()), only_loads=options.only_loads)


if __name__ == "__main__":
    main()
