"""Time the audit on the shipped catalog: a pasted freeze of 300 packages, and the command on five.

    python -m tests.benchmarks.audit [--runs 5]

It uses a home of its own and a server on loopback. No wheel is needed: the releases are shipped ones.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
LOOPBACK = build_opener(ProxyHandler({}))
PATCHING = ("liger-kernel", "ms-swift", "unsloth", "unsloth-zoo", "verl")
RELEASES = ("5.5.0", "5.3.0", "5.2.0", "5.1.0", "5.0.0")
TWO_PINS = ["liger-kernel==0.5.10", "verl==0.4.0"]
# Releases that the server does not read ahead.
OLDER_PINS = [
    "liger-kernel==0.6.5",
    "ms-swift==4.1.0",
    "unsloth==2026.5.10",
    "unsloth-zoo==2026.5.5",
    "verl==0.7.1",
]
FREEZE_LINES = 300
READ_AHEAD_SECONDS = 4


def newest_pins():
    """The command says which release it assumes for a bare name."""
    done = subprocess.run([*MANAGE, "audit", *PATCHING, "--json"], capture_output=True, text=True)
    packages = json.loads(done.stdout)["packages"]
    return [f"{each['name']}=={each['checked_as']}" for each in packages if each["name"] in PATCHING]


@contextmanager
def serving(starts):
    started = time.perf_counter()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [*MANAGE, "serve", "--bind", address, "--workers", "1", "--no-worker"]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(1200):
            with suppress(OSError):
                LOOPBACK.open(f"http://{address}/audit/", timeout=30).read()
                break
            time.sleep(0.05)
        starts.append(time.perf_counter() - started)
        time.sleep(READ_AHEAD_SECONDS)
        yield f"http://{address}"
    finally:
        server.terminate()
        server.wait()


def paste(site, pins, release):
    """Seconds from sending the form to the end of the result's page."""
    others = [f"library-{at}==1.{at}.0" for at in range(FREEZE_LINES - len(pins) - 1)]
    form = urlencode({"text": "\n".join([*others, *pins, f"transformers=={release}"])}).encode()
    started = time.perf_counter()
    page = LOOPBACK.open(f"{site}/audit/", form, timeout=120).read().decode()
    assert f"with transformers {release}" in page
    return time.perf_counter() - started


def command(pins):
    started = time.perf_counter()
    done = subprocess.run([*MANAGE, "audit", *pins, f"transformers=={RELEASES[0]}"], capture_output=True)
    assert done.returncode in (0, 1) and b"with transformers" in done.stdout, done.stderr
    return time.perf_counter() - started


def show(label, seconds):
    print(f"{label:<52} median {statistics.median(seconds):.3f} s, worst {max(seconds):.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = range(parser.parse_args().runs)
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATCHATLAS_HOME"] = home
        os.environ.pop("DATABASE_URL", None)
        pins = newest_pins()
        print(" ".join(pins))
        starts, small, older, first, changed, repeated = [], [], [], [], [], []
        for _ in runs:
            with serving(starts) as site:
                small.append(paste(site, TWO_PINS, "4.53.0"))
            with serving(starts) as site:
                older.append(paste(site, OLDER_PINS, RELEASES[0]))
            with serving(starts) as site:
                first.append(paste(site, pins, RELEASES[0]))
                changed += [paste(site, pins, release) for release in RELEASES[1:]]
                repeated.append(paste(site, pins, RELEASES[0]))
        show("Start of the server", starts)
        show("Paste with five older packages, on a new server", older)
        show("Paste with two older packages, on a new server", small)
        show("Paste, the first that a new server gets", first)
        show("Paste, with a transformers release not yet asked for", changed)
        show("Paste, the same again", repeated)
        show("Command", [command(pins) for _ in runs])
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
