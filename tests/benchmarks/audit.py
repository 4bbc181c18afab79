"""Time the audit on the shipped catalog: a freeze of 300 packages, the command, and other pages under load.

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
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]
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
LARGEST = ("unsloth", "unsloth_zoo", "optimum-habana", "ms_swift", "optimum-intel", "axolotl")
PAGES = ("/", "/patches/?q=forward{}", "/families/qwen3/", "/repositories/", "/api/v1/patches/?q=norm{}")
LOAD_SECONDS = 30
FREEZE_LINES = 300
READ_AHEAD_SECONDS = 4


def newest_pins():
    """The command says which release it assumes for a bare name."""
    done = subprocess.run([*MANAGE, "audit", *PATCHING, "--json"], capture_output=True, text=True)
    packages = json.loads(done.stdout)["packages"]
    return [f"{each['name']}=={each['checked_as']}" for each in packages if each["name"] in PATCHING]


@contextmanager
def serving(starts, processes=1):
    started = time.perf_counter()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [*MANAGE, "serve", "--bind", address, "--workers", str(processes), "--no-worker"]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(2400):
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
    assert f"transformers {release}" in page
    return time.perf_counter() - started


def command(pins):
    started = time.perf_counter()
    done = subprocess.run([*MANAGE, "audit", *pins, f"transformers=={RELEASES[0]}"], capture_output=True)
    assert done.returncode in (0, 1) and b"with transformers" in done.stdout, done.stderr
    return time.perf_counter() - started


def costliest(site):
    """The link that names three releases of every package, and of transformers."""
    from_plan = json.loads((ROOT / "fixtures/scan-plan.json").read_text())["repositories"]
    named = json.loads((ROOT / "fixtures/repositories.json").read_text())["repositories"]
    distributions = {each["name"]: each.get("distribution") for each in named}
    largest = sorted(from_plan, key=lambda step: distributions[step["name"]] not in LARGEST)[:30]
    pins = [
        f"{distributions[step['name']]}=={release}" for step in largest for release in step["releases"][:9:3]
    ]
    pins += [f"transformers=={release}" for release in ("5.27.1", "4.30.0", "4.50.0")]
    return f"{site}/audit/?{urlencode({'pin': pins}, doseq=True)}"


def fetch(address):
    """Return the seconds that an answer took, its status and its size."""
    started = time.perf_counter()
    try:
        status, size = 200, len(LOOPBACK.open(address, timeout=120).read())
    except HTTPError as error:
        status, size = error.code, 0
    return time.perf_counter() - started, status, size


def under_load(site):
    """Ask for pages that no cache has, while eight clients repeat the costliest audit without a pause."""
    address, end = costliest(site), time.monotonic() + LOAD_SECONDS
    for page in PAGES * 4:
        fetch(f"{site}{page}".format(0))

    def repeat(address_of):
        found = []
        while time.monotonic() < end:
            found.append(fetch(address_of(len(found) + 1)))
        return found

    with ThreadPoolExecutor(9) as pool:
        audits = [pool.submit(repeat, lambda _: address) for _ in range(8)]
        pages = repeat(lambda at: f"{site}{PAGES[at % len(PAGES)]}".format(at))
    answered = [each for client in audits for each in client.result() if each[1] == 200]
    seconds = sorted(each[0] for each in pages)
    assert {each[1] for each in pages} == {200}
    print(f"Under load: {len(answered)} audits answered, the largest {max(e[2] for e in answered):,} bytes")
    print(f"  95% of {len(seconds)} other pages within {seconds[len(seconds) * 95 // 100]:.3f} s")
    print(f"  The costliest audit alone, warm: {min(fetch(address)[0] for _ in range(4)):.2f} s")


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
        starts, small, older, older_again, first, changed, repeated = [], [], [], [], [], [], []
        for _ in runs:
            with serving(starts) as site:
                small.append(paste(site, TWO_PINS, "4.53.0"))
            with serving(starts) as site:
                older.append(paste(site, OLDER_PINS, RELEASES[0]))
                older_again.append(paste(site, OLDER_PINS, RELEASES[0]))
            with serving(starts) as site:
                first.append(paste(site, pins, RELEASES[0]))
                changed += [paste(site, pins, release) for release in RELEASES[1:]]
                repeated.append(paste(site, pins, RELEASES[0]))
        show("Start of the server", starts)
        show("Paste with five older packages, on a new server", older)
        show("Paste with five older packages, again", older_again)
        show("Paste with two older packages, on a new server", small)
        show("Paste, the first that a new server gets", first)
        show("Paste, with a transformers release not yet asked for", changed)
        show("Paste, the same again", repeated)
        show("Command", [command(pins) for _ in runs])
        os.environ |= {"PATCHATLAS_AUDIT_RATE": "0", "PATCHATLAS_CACHE_MEGABYTES": "0"}
        with serving([], processes=2) as site:
            under_load(site)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
