"""Wheels from the user's package index, fetched by pip into a flat cache. Nothing is built or run."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.tags import Tag
from packaging.utils import InvalidName, InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from catalog.domain.errors import InputError

PIP_SECONDS = 900
_NO_WHEEL = "the package index has no such wheel"
# Only at this verbosity does pip name the wheels that are for another Python or platform.
_WHEELS_ONLY = ("--only-binary=:all:", "--ignore-requires-python", "-vv")
_FOR_ELSEWHERE = re.compile(r"none of the wheel's tags .*?/([^/\s]+\.whl)\b")
_UNREAD_PAGE = re.compile(r"(?:Could not fetch URL|Skipping page) (\S+?):? (.*)")
_HTTP_ERROR = re.compile(r"\b([45]\d\d) (?:Client|Server) Error|too many (\d{3}) error responses")
# Any platform's wheel will do for reading, and torch's for Linux are ten times as large.
_PLATFORMS = {"torch": "macosx_15_0_arm64"}
# pip takes an argument with such an ending for a local file, and would build an archive.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma))$", re.IGNORECASE)


class NoWheelError(InputError):
    """The index answered, and has no such wheel."""

    log = ""
    """What pip printed."""


def parse_pin(text: str) -> tuple[str, str | None]:
    """Split `name` or `name==version` into normalised parts, neither of which can be an option of pip."""
    name, pinned, version = (part.strip() for part in text.partition("=="))
    try:
        normalised = canonicalize_name(name, validate=True)
        exact = str(Version(version)) if pinned else None
    except InvalidName:
        raise InputError(f"{text!r} is not a package name or NAME==VERSION.") from None
    except InvalidVersion:
        raise InputError(f"{text!r} has no exact version after '=='.") from None
    if _ARCHIVE.search(name) or _ARCHIVE.search(exact or ""):
        raise InputError(f"{text!r} names a file, not a package.")
    return normalised, exact


def fetch_wheel(name: str, version: str | None, cache: Path) -> Path:
    """Return the wheel of a release, or of the newest, downloaded if need be.

    A cached pin needs no network.
    """
    name, version = parse_pin(name if version is None else f"{name}=={version}")
    version = version or newest_version(name)
    return cached_wheel(name, version, cache) or _download(name, version, cache)


def cached_wheel(name: str, version: str, cache: Path) -> Path | None:
    """Return a release's wheel if it is in the cache."""
    wanted = (canonicalize_name(name), Version(version))
    # A file that was cut short counts as absent, so that the next download replaces it.
    return next((path for pin, path in _wheels(cache) if pin == wanted and zipfile.is_zipfile(path)), None)


def available_versions(name: str) -> list[str]:
    """Return the stable releases that have a wheel for any platform, oldest first.

    Yanked ones are not listed.
    """
    name, _ = parse_pin(name)
    try:
        log = _pip(f"list the releases of {name}", "index", "versions", *_WHEELS_ONLY, name)
    except NoWheelError as error:
        if not _wheels_for_elsewhere(name, error.log):
            raise
        log = error.log
    versions = {version for version, _ in _wheels_for_elsewhere(name, log) if not version.is_prerelease}
    if listed := re.search(r"^Available versions: (.+)$", log, re.MULTILINE):
        versions.update(map(Version, listed[1].split(",")))
    if not versions:
        raise NoWheelError(f"The package index lists no wheel of {name}.")
    return [str(version) for version in sorted(versions)]


def newest_version(name: str) -> str:
    return available_versions(name)[-1]


def _wheels(folder: Path) -> Iterator[tuple[tuple[str, Version], Path]]:
    for path in sorted(folder.glob("*.whl")):
        with suppress(InvalidWheelFilename):
            yield parse_wheel_filename(path.name)[:2], path


def _wheels_for_elsewhere(name: str, log: str) -> list[tuple[Version, Tag]]:
    """Return the wheels of a package that pip passed over because this machine could not install them."""
    found = []
    for file in _FOR_ELSEWHERE.findall(log):
        with suppress(InvalidWheelFilename):
            distribution, version, _, tags = parse_wheel_filename(unquote(file))
            found += [(version, tag) for tag in tags if distribution == name]
    return found


def _download(name: str, version: str, cache: Path) -> Path:
    """Download this machine's wheel of a release, or else the one for another Python or platform."""
    pin, platform = f"{name}=={version}", _PLATFORMS.get(name)
    try:
        return _save(pin, cache, *(["--platform", platform] if platform else []))
    except NoWheelError as error:
        tags = [tag for release, tag in _wheels_for_elsewhere(name, error.log) if release == Version(version)]
        if not tags:
            raise
    system = (platform or "manylinux")[:5]
    tag = min(
        tags, key=lambda tag: (not tag.platform.startswith(system), "x86" not in tag.platform, str(tag))
    )
    implementation, python = tag.interpreter[:2], tag.interpreter[2:]
    target = ["--platform", tag.platform, "--abi", tag.abi, "--implementation", implementation]
    return _save(pin, cache, *target, "--python-version", python)


def _save(pin: str, cache: Path, *target: str) -> Path:
    """Download a pin's wheel into the cache. `target` holds pip's options for another platform."""
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # Only a whole file enters the cache, which other processes read at any moment.
        with tempfile.TemporaryDirectory(dir=cache, prefix=".download-") as folder:
            _pip(f"download {pin}", "download", "--no-deps", *_WHEELS_ONLY, *target, "--dest", folder, pin)
            for _, wheel in _wheels(Path(folder)):
                return wheel.replace(cache / wheel.name)
    except OSError as error:
        raise InputError(f"Could not store {pin} in {cache}: {error.strerror}.") from error
    raise InputError(f"Could not download {pin}: pip saved no wheel.")


def _pip(purpose: str, *arguments: str) -> str:
    """Run pip and return its output. `purpose` completes the message "Could not ..." of a failure."""
    # -P: a `pip.py` in the working folder, which may be code under study, must not run.
    command = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input", "--no-color"]
    try:
        done = subprocess.run(
            [*command, *arguments], capture_output=True, text=True, errors="replace", timeout=PIP_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"Could not {purpose}: pip took more than {PIP_SECONDS} seconds.") from None
    if done.returncode:
        cause = _cause(done.stdout, done.stderr)
        if cause != _NO_WHEEL:
            raise InputError(f"Could not {purpose}: {cause}.")
        error = NoWheelError(f"Could not {purpose}: {cause}.")
        error.log = done.stdout
        raise error
    return done.stdout


def _cause(log: str, complaints: str) -> str:
    """Return why pip failed. It says "no matching distribution" even when no index gave it a list."""
    if "No matching distribution" not in complaints:
        lines = complaints.strip().splitlines() or ["pip failed"]
        return _refusal(complaints) or lines[-1].removeprefix("ERROR: ").rstrip(".")
    if _FOR_ELSEWHERE.search(log):
        return _NO_WHEEL  # one index did answer, with wheels for other machines
    for url, reason in _UNREAD_PAGE.findall(log + complaints):
        if not re.match("4(04|10) ", reason):
            # The host alone, since a login or a token may stand anywhere else in the URL.
            host = urlsplit(url).netloc.rpartition("@")[2]
            return f"{_refusal(reason) or _trouble(reason)} ({host or 'a local folder'})"
    return _NO_WHEEL


def _refusal(text: str) -> str | None:
    """Describe the HTTP error that pip's text reports, if it reports one."""
    found = _HTTP_ERROR.search(text)
    if not found:
        return None
    status = int(found[1] or found[2])
    advice = "check pip's login for it" if status in (401, 403, 407) else "try again later"
    return f"the package index answered {status}, so {advice}"


def _trouble(reason: str) -> str:
    """Return in words why pip could not read a page, where no HTTP error is the reason."""
    if "Content-Type" in reason:
        return "the package index answered with something that is no list of files"
    if "ssl certificate" in reason:
        return "the package index has a certificate that is not trusted here"
    return "the package index cannot be reached"
