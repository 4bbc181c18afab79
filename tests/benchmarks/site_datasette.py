"""The rival: the same patches in Datasette, tuned as its manual advises."""

import json
import random
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tests.benchmarks.site_running import free_port, running

FACETS = ("repository", "component", "family", "library")
_SEARCHED = ("repository", "path", "written", "target", "replacement", "statement", "family", "function")
_COLUMNS = ("id", "repository", "path", "line", "written", "target", "replacement", *FACETS[1:], "upstream")
_QUERIES = 400


def write_database(patches: list[dict], path: Path) -> Path:
    """Write one table of the columns that the page shows, with facet indexes and full-text search."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE patches ({', '.join(_COLUMNS)})")
        database.execute('CREATE VIRTUAL TABLE patches_fts USING FTS5 (text, content="patches")')
        for number, patch in enumerate(patches, start=1):
            database.execute(
                f"INSERT INTO patches VALUES ({', '.join('?' * len(_COLUMNS))})",
                [patch[column] for column in _COLUMNS],
            )
            database.execute("INSERT INTO patches_fts (rowid, text) VALUES (?, ?)", (number, _text(patch)))
        for facet in FACETS:
            database.execute(f"CREATE INDEX by_{facet} ON patches ({facet})")
        database.execute("ANALYZE")
    return path


@contextmanager
def serving(program: str, database: Path) -> Iterator[int]:
    port = free_port()
    # Its default time limits would drop slow facets from the page.
    settings = {"suggest_facets": "off", "facet_time_limit_ms": "20000", "sql_time_limit_ms": "20000"}
    options = [word for setting in settings.items() for word in ("--setting", *setting)]
    command = [program, "serve", "--immutable", str(database), "--port", str(port), *options]
    with database.with_suffix(".log").open("w") as log, running(command, port, stderr=log):
        yield port


def search_path(query: str) -> str:
    return "/rival/patches?" + urlencode({"_search": query, "_size": 50, "_facet": FACETS}, doseq=True)


def varied_queries(export: Path) -> list[str]:
    """Return words and pairs of words that fill a page on both sites: each is in at least 50 patches."""
    found: Counter[str] = Counter()
    for patch in json.loads(export.read_text())["patches"]:
        words = sorted(set(re.findall(r"[a-z][a-z0-9]{2,}", _text(patch).lower())))
        found.update([*words, *(f"{one} {other}" for one in words for other in words if one < other)])
    full = sorted(query for query, patches in found.items() if patches >= 50)
    single, pairs = [each for each in full if " " not in each], [each for each in full if " " in each]
    chance = random.Random(1)
    queries = single[: _QUERIES - 100] + chance.sample(pairs, 100)
    chance.shuffle(queries)
    return queries


def _text(patch: dict) -> str:
    return " ".join(patch[column] or "" for column in _SEARCHED)
