"""A git host and a package index made of local folders, and real workers on the test's database."""

import os
import shutil
import subprocess
import sys
import time
import zipfile
from urllib.parse import urlsplit

from django.conf import settings as django_settings
from django.db import connection

from catalog import locations
from catalog.jobs.record import Attempt
from catalog.jobs.work import perform
from catalog.models import Job
from catalog.queries.symbols import current_index
from tests.curating import PROJECT
from tests.factories import load_json

HOST = "git.test"
# Takes the place of git's https transport, so that no socket is opened. It logs each request,
# and waits for as long as a file named `gate` is beside the repository.
_TRANSPORT = """#!/bin/sh
repository="{root}/${{2#https://}}"
read -r _ && printf 'connect\\n\\n' && read -r _
echo "$2" >> "{root}/requests"
[ -d "$repository" ] || {{ echo "fatal: repository '$2' not found" >&2; exit 128; }}
while [ -e "$repository.gate" ]; do sleep 0.05; done
printf '\\n'
exec git upload-pack "$repository"
"""


def source_of(names):
    writes = "".join(f"modeling_llama.{name} = Fast{name}\n" for name in names)
    return f"from transformers.models.llama import modeling_llama\n\n{writes}"


class World:
    def __init__(self, folder, monkeypatch, settings):
        self.root, self.wheels, programs = folder / "hosts", folder / "wheels", folder / "git-programs"
        for each in (self.root, self.wheels, programs):
            each.mkdir()
        (programs / "git-remote-https").write_text(_TRANSPORT.format(root=self.root))
        (programs / "git-remote-https").chmod(0o755)
        settings.GIT_HOSTS = [HOST]
        for name, value in {
            "GIT_EXEC_PATH": programs,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "PATCHATLAS_GIT_HOSTS": HOST,
            "PATCHATLAS_WHEEL_CACHE": folder / "wheel-cache",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_FIND_LINKS": self.wheels,
        }.items():
            monkeypatch.setenv(name, str(value))

    def declare(self, project=PROJECT, **fields):
        load_json({"repositories": [{"name": project, "url": f"https://{HOST}/{project}", **fields}]})

    def commit(self, names, project=PROJECT, padding=""):
        tree = self.root / HOST / project
        (tree / "fastllm").mkdir(parents=True, exist_ok=True)
        (tree / "fastllm/__init__.py").write_text(padding)
        (tree / "fastllm/patch.py").write_text(source_of(names))
        git = ["git", "-C", tree, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "--allow-empty", "-m", "Change"]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    def publish(self, name, version, files, link=None):
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        with zipfile.ZipFile(self.wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
            wheel.writestr(f"{info}/METADATA", metadata + (f"Project-URL: Source, {link}\n" if link else ""))
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")

    def gate(self, project=PROJECT):
        return self.root / HOST / f"{project}.gate"

    def requests(self):
        log = self.root / "requests"
        return log.read_text().split() if log.exists() else []


def run_here():
    """Do the queued jobs in this process, and give them as they ended."""
    jobs = list(Job.objects.filter(state="queued").order_by("id"))
    for job in jobs:
        attempt = Attempt(job.id, job.task_id)
        assert attempt.start()
        perform(attempt)
        job.refresh_from_db()
    return jobs


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, list(Job.objects.values_list("state", "log"))
        time.sleep(0.05)


class Workers:
    def __init__(self, home):
        self.processes = []
        self.environment = {"PATCHATLAS_HOME": str(home)}
        database = connection.settings_dict["NAME"]
        home.mkdir()
        current_index()
        shutil.copy(django_settings.HOME / "symbols.sqlite", home)
        if connection.vendor == "sqlite":
            (home / "catalog.sqlite3").symlink_to(database)
        else:
            url = urlsplit(os.environ["DATABASE_URL"])
            self.environment["DATABASE_URL"] = f"{url.scheme}://{url.netloc}/{database}?{url.query}"

    def start(self, *arguments, **limits):
        named = {f"PATCHATLAS_JOB_{name.upper()}": str(value) for name, value in limits.items()}
        command = [sys.executable, locations.SHIPPED / "manage.py", "worker", *arguments]
        self.processes.append(subprocess.Popen(command, env=os.environ | self.environment | named))
        return self.processes[-1]

    def drain(self, **limits):
        assert self.start("--until-empty", **limits).wait(180) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
