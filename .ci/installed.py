"""Installs Patch Atlas from a wheel and from a git URL, and checks that each copy serves its catalog."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def pip(python: Path | str, *arguments: Path | str) -> None:
    subprocess.run([python, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], check=True)


def check_site(command: Path, home: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {"PATCHATLAS_HOME": str(home)}
    server = subprocess.Popen([command, "serve", "--bind", address], cwd=home.parent, env=environment)
    try:
        deadline = time.monotonic() + 180
        while True:
            try:
                LOOPBACK.open(f"http://{address}/healthz")
                break
            except OSError:
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit("The installed site did not come up.")
                time.sleep(0.3)
        for path in ("/", "/static/atlas.css", "/architectures/LlamaForCausalLM/", "/admin/login/"):
            LOOPBACK.open(f"http://{address}{path}").read()
        if not json.load(LOOPBACK.open(f"http://{address}/api/v1/patches/?evidence=scanned"))["count"]:
            sys.exit("The installed site has no scanned patches.")
    finally:
        server.terminate()
        server.wait()


def main(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python, command = folder / "bin/python", folder / "bin/patchatlas"
    pip(python, "wheel", "--no-deps", "--wheel-dir", folder / "wheels", CHECKOUT)
    pip(python, "install", "-c", CHECKOUT / "requirements.txt", next(folder.glob("wheels/*.whl")))
    if (folder / "bin/pytest").exists():
        sys.exit("The wheel depends on a test tool.")
    check_site(command, folder / "from-wheel")
    if (CHECKOUT / ".git").exists():
        pip(python, "install", "--no-deps", "--force-reinstall", f"git+{CHECKOUT.as_uri()}")
        check_site(command, folder / "from-git")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
