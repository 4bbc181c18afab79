"""Follows docs/deployment.md on loopback: nginx, HTTPS, PostgreSQL, two sites and a worker. Needs openssl.

python -m tests.benchmarks.site_deployment
"""

import json
import re
import ssl
import subprocess
import tempfile
import time
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from catalog import locations
from tests.benchmarks.site_running import MANAGE, Installation, PostgreSQL, fetch, free_port, running

_PASSWORD = "only-for-this-trial"
_SETTINGS = {"https": "1", "secret_key": "only-for-this-trial-" * 3, "allowed_hosts": "localhost"}
_NOTE = "Checked by hand."
_ACCOUNT = f"""
from django.contrib.auth.models import Group, User
User.objects.create_user("curator", password="{_PASSWORD}", is_staff=True).groups.add(Group.objects.get())
"""
_QUEUE = "from catalog.jobs.queue import enqueue; enqueue('wheel', 'acme/kernels')"


def curated_on_sqlite(folder: Path) -> tuple[Installation, str]:
    """A catalog as an older release would have left it: fewer fixtures, a decision and an account."""
    old = Installation(folder / "old")
    old.run("load", locations.FIXTURES / "patches.json")
    patch = json.loads(old.run("export"))["patches"][0]["id"]
    own = {
        "curation": [{"subject": "patch", "key": patch, "field": "note", "value": _NOTE}],
        "repositories": [{"name": "acme/kernels", "distribution": "kernels", "import_packages": ["kernels"]}],
    }
    (folder / "own.json").write_text(json.dumps({"format": 1, **own}))
    old.run("load", folder / "own.json")
    old.run("shell", "-c", _ACCOUNT)
    return old, patch


def move(source: Installation, destination: Installation) -> None:
    catalog, accounts = source.home / "catalog.json", source.home / "accounts.json"
    source.run("export", "-o", catalog)
    source.run("dumpdata", "auth.user", "--natural-foreign", "-o", accounts)
    destination.run("load", catalog)
    destination.run("loaddata", accounts)
    assert destination.run("export") == catalog.read_text()


@contextmanager
def nginx(folder: Path, sites: list[int]) -> Iterator[int]:
    """The manual's block, with this trial's ports and files."""
    plain, secure = free_port(), free_port()
    block = re.search("```nginx\n(.*?)```", Path("docs/deployment.md").read_text(), re.DOTALL)[1]
    for old, new in {
        ":8001;": f":{sites[0]};",
        ":8002;": f":{sites[1]};",
        "listen 80;": f"listen 127.0.0.1:{plain};",
        "listen 443": f"listen 127.0.0.1:{secure}",
        "/etc/ssl": str(folder),
    }.items():
        block = block.replace(old, new)
    spools = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {spools} {block} }}")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout atlas.key -out atlas.crt -subj /CN=localhost"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with running(["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "nginx.log"], plain):
        assert fetch(plain, "/")[0] == 301
        yield secure


class Browser:
    def __init__(self, port: int, certificate: Path) -> None:
        self.origin = f"https://localhost:{port}"
        self.cookies = urllib.request.HTTPCookieProcessor()
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
        self.opener = urllib.request.build_opener(trusting, self.cookies, urllib.request.ProxyHandler({}))

    def read(self, path: str, form: dict[str, str] | None = None) -> str:
        body = form and urlencode(form).encode()
        with self.opener.open(
            urllib.request.Request(self.origin + path, body, {"Origin": self.origin})
        ) as got:
            assert "max-age=" in got.headers["Strict-Transport-Security"]
            return got.read().decode()

    def log_in(self) -> None:
        token = re.search('csrfmiddlewaretoken" value="(.*?)"', self.read("/admin/login/"))[1]
        form = {"csrfmiddlewaretoken": token, "username": "curator", "password": _PASSWORD, "next": "/admin/"}
        self.read("/admin/login/", form)
        assert all(cookie.secure for cookie in self.cookies.cookiejar)


def run_a_job(installation: Installation, browser: Browser, folder: Path) -> None:
    """A worker scans a wheel from a local folder, and both sites drop the answer that they had cached."""
    with zipfile.ZipFile(folder / "kernels-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "kernels/__init__.py", "from transformers import LlamaModel\nLlamaModel.forward = print\n"
        )
        wheel.writestr(
            "kernels-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: kernels\nVersion: 1.0\n"
        )
        wheel.writestr("kernels-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")

    def counts() -> list[int]:
        return [
            json.loads(browser.read("/api/v1/patches/?repository=acme/kernels"))["count"] for _ in range(16)
        ]

    assert set(counts()) == {0}
    installation.run("shell", "-c", _QUEUE)
    offline = installation.environment(**_SETTINGS) | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
    with running([*MANAGE, "worker"], None, env=offline):
        deadline = time.monotonic() + 90
        while not any(counts()) and time.monotonic() < deadline:
            time.sleep(1)
        assert set(counts()) == {1}


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchatlas-deployment-")))
        url = stack.enter_context(PostgreSQL()).new_database("atlas")
        first, second, worker = (Installation(folder / name, url) for name in ("first", "second", "worker"))
        old, patch = curated_on_sqlite(folder)
        move(old, first)
        print("Moved from SQLite to PostgreSQL: the two exports are the same bytes.")
        first.run("load")
        sites = [stack.enter_context(each.serving(**_SETTINGS)) for each in (first, second)]
        browser = Browser(
            stack.enter_context(nginx(folder, [site.port for site in sites])), folder / "atlas.crt"
        )
        assert _NOTE in browser.read(f"/patches/{patch}/")
        assert json.loads(browser.read("/api/v1/patches/?evidence=scanned"))["next"].startswith(
            browser.origin
        )
        assert browser.origin in browser.read("/sitemap.xml")
        print("Upgraded to the shipped fixtures: the curator's note is there, over HTTPS.")
        browser.log_in()
        assert all(patch in browser.read(f"/admin/catalog/patch/{patch}/change/") for _ in range(4))
        print("The moved account logs in, and its session holds on both sites.")
        run_a_job(worker, browser, folder)
        print("A worker's scan shows on both sites at once.")
        move(second, Installation(folder / "restored"))
        print("Backed up while serving, and restored: the two exports are the same bytes.")


if __name__ == "__main__":
    main()
