"""A copy of the product that ships a few small fixtures, run as a user runs it, on SQLite."""

import ctypes
import json
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from catalog import locations
from catalog.formats.lists import read_document
from catalog.ingest.shipping import FixtureBuilder
from catalog.upstream.shipping import write_shipped
from tests.factories import KERNELS, ROWS, feature, scanned, wheel
from tests.upstream.wheels import build_index

LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
TRANSFORMERS = {
    "models/__init__.py": "",
    "models/llama/__init__.py": "",
    "models/llama/modeling_llama.py": "class LlamaMLP: pass\nclass LlamaModel: pass",
}
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def release(version, *attributes):
    """A scan of one release of `KERNELS`, whose version is also its day."""
    patches = (scanned(name, f"Fast{name}", path="kernels/patch.py") for name in attributes)
    return wheel(f"{version}.0", *patches, day=version)


def write_fixtures(folder, index, *scans, features=()):
    """Write every file that `load` needs. A second call on one folder adds to the first."""
    (folder / "features").mkdir(parents=True, exist_ok=True)
    project = {"name": KERNELS, "distribution": "kernels", "import_packages": ["kernels"]}
    decision = {"subject": "repository", "key": KERNELS, "field": "license", "value": "MIT"}
    for name, sections in {
        "families.json": {"families": []},
        "repositories.json": {"repositories": [project]},
        "tags.json": {"repositories": []},
        "curation.json": {"curation": [decision]},
        "features/acme+Kernels.json": {"features": features},
    }.items():
        (folder / name).write_text(json.dumps({"format": 1, **sections}))
    builder = FixtureBuilder(folder, index)
    builder.add_lists([read_document(json.dumps(ROWS).encode(), "rows")])
    builder.write_scans(KERNELS, scans, datetime(2026, 3, 20, tzinfo=UTC))
    return folder


def install(folder, *older_scans):
    checkout = locations.SHIPPED
    shutil.copytree(checkout / "catalog", folder / "catalog")
    for name in ("manage.py", "pyproject.toml"):
        shutil.copy(checkout / name, folder)
    for name in ("templates", "static"):
        (folder / name).symlink_to(checkout / name)
    index = build_index(folder / "maker", {"4.50.0": TRANSFORMERS}, "transformers")
    scan = release(7, "LlamaMLP", "LlamaModel")
    fixtures = write_fixtures(folder / "fixtures", index, *older_scans, scan, features=[feature()])
    write_shipped(folder / "maker/symbols.sqlite", fixtures / locations.SHIPPED_INDEX.name)
    for path in (locations.SHIPPED_MODEL_NAMES, locations.SHIPPED_HINTS):
        shutil.copy(path, fixtures)
    return folder


def obeying_permissions():
    """Root may write whatever a file's mode says, unless its process gives that right up."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0) == 0


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def writers_waiting(home):
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Home:
    def __init__(self, installation, path):
        self.installation, self.path = installation, path
        self.database, self.index = path / "catalog.sqlite3", path / "symbols.sqlite"
        self.environment = os.environ | {"PATCHATLAS_HOME": str(path), "DATABASE_URL": ""}
        self.command = [sys.executable, installation / "manage.py"]

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run([*self.command, *arguments], env=self.environment, text=True, **options)

    def output(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *arguments, **options):
        """The last line of a command that must end with status 2, and without a traceback."""
        result = self.run(*arguments, **options)
        assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
        return result.stderr.splitlines()[-1]

    def make_read_only(self):
        for path in [self.path, *self.path.rglob("*")]:
            path.chmod(0o555 if path.is_dir() else 0o444)

    @contextmanager
    def serving(self, *arguments, command=None, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        command = [*(command or [*self.command, "serve"]), "--bind", address, "--workers=1", *arguments]
        log = self.path.with_suffix(".log")
        with log.open("w") as stream:
            server = subprocess.Popen(
                command, env=self.environment, cwd=self.installation, stderr=stream, **options
            )
        try:
            site = Site(server, address, log)
            eventually(site.is_up)
            yield site
        finally:
            server.terminate()
            server.wait()


class Site:
    def __init__(self, server, address, log):
        self.server, self.address, self.log = server, address, log

    def get(self, path):
        try:
            response = LOOPBACK.open(f"http://{self.address}{path}")
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def health(self):
        return json.loads(self.get("/healthz")[1])

    def is_up(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(OSError):
            return self.health()

    def companion(self, command):
        """The id of the server's child that runs this command, if there is one."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parent = int((process / "stat").read_text().rpartition(") ")[2].split()[1])
                if parent == self.server.pid and command in (process / "cmdline").read_text().split("\0"):
                    return int(process.name)
        return None
