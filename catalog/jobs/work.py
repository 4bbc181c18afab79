"""What each kind of job does."""

import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction
from packaging.version import Version

from catalog import locations
from catalog.domain.errors import InputError
from catalog.domain.scan import Scan
from catalog.domain.vocabulary import SnapshotKind
from catalog.failures import failure_of
from catalog.ingest.curation.additions import add_repository
from catalog.ingest.curation.edits import editing
from catalog.ingest.curation.holds import OVERTAKEN
from catalog.ingest.scans import save_scan
from catalog.ingest.symbols import publish_index
from catalog.jobs.provenance import belongs_to, named_repositories
from catalog.jobs.record import Attempt, LeaseLostError
from catalog.models import Job, JobKind, JobState, Repository, Snapshot
from catalog.queries.symbols import current_index
from catalog.scanner.scan import scan_source
from catalog.sources import git, wheels
from catalog.sources.opening import open_source
from catalog.sources.source import Source
from catalog.upstream.build import add_releases
from catalog.upstream.store import index_path


class NothingToDoError(Exception):
    """Ends a job as skipped."""


def perform(attempt: Attempt) -> None:
    """Do a started job, and record how it ended."""
    job = Job.objects.get(id=attempt.job_id)
    with suppress(LeaseLostError):
        try:
            _WORK[job.kind](attempt, job)
        except (LeaseLostError, MemoryError):
            raise
        except NothingToDoError as reason:
            attempt.finish(JobState.SKIPPED, str(reason))
        except InputError as error:
            attempt.finish(JobState.FAILED, str(error))
        except Exception as error:
            attempt.say(traceback.format_exc())
            unexpected = f"An unexpected error, {type(error).__name__}. The log has more."
            attempt.finish(JobState.FAILED, failure.message if (failure := failure_of(error)) else unexpected)


def _scan_commit(attempt: Attempt, job: Job) -> None:
    url = git.checked_url(_repository(job).url, settings.GIT_HOSTS)
    # What the operator queues may also follow a redirect, or a mirror in the operator's git configuration.
    hosts = settings.GIT_HOSTS if job.requested_by else None
    attempt.say(f"Asking {url} for its newest commit.")
    commit = git.newest_commit(url, hosts)
    _skip_if_known(job, SnapshotKind.COMMIT, commit, f"Commit {commit[:10]}")
    attempt.say(f"Fetching {commit}.", ref=commit)
    with open_source(url, locations.wheel_cache(), hosts=hosts) as source:
        scan = _scan(attempt, source)
    with transaction.atomic():
        _save(attempt, job, _repository(job).name, scan)


def _scan_wheel(attempt: Attempt, job: Job) -> None:
    repository = _repository(job)
    attempt.say(f"Asking the package index for the newest wheel of {repository.distribution}.")
    try:
        version = wheels.newest_version(repository.distribution)
    except wheels.NoWheelError as error:
        if repository.snapshots.filter(kind=SnapshotKind.WHEEL).exists():
            raise
        raise NothingToDoError(f"{repository.distribution} has no wheel on the package index.") from error
    _skip_if_known(job, SnapshotKind.WHEEL, version, f"Release {version}")
    with _opened_wheel(attempt, repository.distribution, version) as (file_name, source):
        if not belongs_to(source, repository):
            raise InputError(
                f"{file_name} neither names {repository.name} nor holds one of its import packages, "
                "so it may be a stranger's. Correct the package name or the import packages."
            )
        scan = _scan(attempt, source)
    with transaction.atomic():
        _save(attempt, job, _repository(job).name, scan)


def _add_package(attempt: Attempt, job: Job) -> None:
    attempt.say(f"Asking the package index for the newest wheel of {job.subject}.")
    version = wheels.newest_version(job.subject)
    with _opened_wheel(attempt, job.subject, version) as (file_name, source):
        name = next(iter(named_repositories(source)), None)
        if name is None:
            raise InputError(f"{file_name} names no GitHub repository. Add the project by its URL.")
        scan = _scan(attempt, source)
    with transaction.atomic():
        with editing(job.requested_by, f"Added the project {name}") as draft:
            # A fork's wheel often names the original, which must not get the fork's patches.
            if known := Repository.objects.filter(key=name.lower()).first():
                raise InputError(f"{file_name} names {known.name}, which is in the catalog already.")
            add_repository(draft, name, {"distribution": job.subject})
        _save(attempt, job, name, scan)


def _index_releases(attempt: Attempt, job: Job) -> None:
    indexed = [each for each in current_index().database.releases if each.distribution == job.subject]
    if not indexed:
        raise NothingToDoError(f"{job.subject} is not in this machine's symbol index.")
    newest = max(Version(each.version) for each in indexed)
    attempt.say(f"Asking the package index for releases of {job.subject} after {newest}.")
    new = [version for version in wheels.available_versions(job.subject) if Version(version) > newest]
    if not new:
        raise NothingToDoError(f"{job.subject} {newest} is still the newest release.")
    try:
        pins = [(job.subject, version) for version in new]
        path, cache = index_path(settings.HOME), locations.wheel_cache()
        add_releases(
            path, pins, cache, finished=lambda outcome: attempt.say(str(outcome), ref=outcome.version)
        )
    finally:
        publish_index()
    attempt.finish(JobState.DONE, f"Indexed {job.subject} {', '.join(new)}.")


def _repository(job: Job) -> Repository:
    if found := Repository.objects.filter(name=job.subject).first():
        return found
    raise NothingToDoError(f"{job.subject} is no longer in the catalog.")


def _skip_if_known(job: Job, kind: SnapshotKind, ref: str, label: str) -> None:
    if Snapshot.objects.filter(repository=job.subject, kind=kind, ref=ref).exists():
        raise NothingToDoError(f"{label} is scanned already.")
    held = Job.objects.filter(kind=job.kind, subject=job.subject, ref=ref).exclude(held_scan=b"")
    if held.filter(state=JobState.HELD).exists():
        raise NothingToDoError(f"{label} is scanned already, and waits for a curator.")
    if not job.requested_by and held.exists():
        raise NothingToDoError(f"{label} is scanned already, and a curator dismissed that scan.")


@contextmanager
def _opened_wheel(attempt: Attempt, name: str, version: str) -> Iterator[tuple[str, Source]]:
    """Yield a wheel's file name and content. It is read once and may be huge, so it is not cached."""
    attempt.say(f"Fetching {name} {version}.", ref=version)
    with tempfile.TemporaryDirectory() as folder:
        cached = wheels.cached_wheel(name, version, locations.wheel_cache())
        wheel = cached or wheels.fetch_wheel(name, version, Path(folder))
        with open_source(str(wheel), Path(folder)) as source:
            yield wheel.name, source


def _scan(attempt: Attempt, source: Source) -> Scan:
    attempt.say("Scanning.")
    scan = scan_source(source, current_index(), libraries=settings.PATCHED_LIBRARIES)
    skipped = [f"Skipped {file.path}: {file.reason}" for file in scan.skipped]
    attempt.say("\n".join([f"Writes found: {len(scan.patches):,}.", *skipped]))
    return scan


def _save(attempt: Attempt, job: Job, repository: str, scan: Scan) -> None:
    """Save a scan and finish its job. Earlier held scans of the same kind are dismissed."""
    report = save_scan(repository, scan, job=job)
    if report.held:
        attempt.finish(JobState.HELD, " ".join(report.remarks))
    else:
        counts = f"Patches: {len(report.appeared):,} new, {len(report.went):,} gone."
        attempt.finish(JobState.DONE, " ".join([counts, *report.remarks]))
    overtaken = Job.objects.filter(kind=job.kind, subject=job.subject, state=JobState.HELD, id__lt=job.id)
    overtaken.update(state=JobState.DISMISSED, outcome=OVERTAKEN, held_scan=b"")


_WORK: dict[str, Callable[[Attempt, Job], None]] = {
    JobKind.COMMIT: _scan_commit,
    JobKind.WHEEL: _scan_wheel,
    JobKind.PACKAGE: _add_package,
    JobKind.INDEX: _index_releases,
}
