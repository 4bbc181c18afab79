"""Runs the product, PostgreSQL and other servers on loopback, and stops each again."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
_START_SECONDS = 180


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def fetch(port: int, path: str, **headers: str) -> tuple[int, bytes]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): v for name, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.read()


@contextmanager
def running(command: list[str], port: int | None, **options) -> Iterator[subprocess.Popen]:
    """A process, from when it listens until the block ends."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while port and not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    try:
        fetch(port, "/healthz")
    except (OSError, http.client.HTTPException):
        return False
    return True


@dataclass(frozen=True)
class Installation:
    home: Path
    database_url: str = ""

    def environment(self, **settings: str) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATCHATLAS_")}
        own = {f"PATCHATLAS_{name.upper()}": value for name, value in settings.items()}
        return inherited | own | {"PATCHATLAS_HOME": str(self.home), "DATABASE_URL": self.database_url}

    def run(self, *arguments: object) -> str:
        command = [*MANAGE, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{arguments}: {done.stderr}")
        return done.stdout

    def start(self, *arguments: object) -> subprocess.Popen:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([*MANAGE, *map(str, arguments)], env=self.environment(), **quiet)

    @contextmanager
    def serving(self, *, processes: int = 2, **settings: str) -> Iterator["Site"]:
        port = free_port()
        command = [*MANAGE, "serve", "--bind", f"127.0.0.1:{port}", f"--workers={processes}", "--no-worker"]
        with ExitStack() as stack:
            log = stack.enter_context(tempfile.NamedTemporaryFile())
            process = stack.enter_context(
                running(command, port, env=self.environment(**settings), stderr=log)
            )
            yield Site(port, process.pid, Path(log.name))


@dataclass(frozen=True)
class Site:
    port: int
    pid: int
    log: Path

    def peak_megabytes(self) -> float:
        """The most that any of its workers has held. Needs Linux."""
        workers = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        statuses = [Path(f"/proc/{worker}/status").read_text() for worker in workers]
        return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


class PostgreSQL:
    """A server of its own, with default settings, in a temporary folder."""

    def __init__(self) -> None:
        self.programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1]
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="patchatlas-postgresql-"))

    def __enter__(self) -> "PostgreSQL":
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        self._as_owner("initdb", "-D", "data", "-U", "atlas", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8")
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._as_owner("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def stop(self) -> None:
        self._as_owner("pg_ctl", "-D", "data", "-m", "fast", "stop")

    def new_database(self, name: str) -> str:
        self._as_owner("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "atlas", name)
        return f"postgresql://atlas@127.0.0.1:{self.port}/{name}"

    def _as_owner(self, program: str, *arguments: str) -> None:
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=user, check=True, stdout=subprocess.DEVNULL)
