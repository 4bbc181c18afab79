"""Work that waits for a worker or for a curator."""

from enum import StrEnum

from django.db import models
from django.utils import timezone

from catalog.models.fields import NameField, one_of, word_field


class JobKind(StrEnum):
    COMMIT = "commit"  # scan a repository's newest commit
    WHEEL = "wheel"  # scan its newest wheel
    PACKAGE = "package"  # add the project that publishes a package
    INDEX = "index"  # index a library's new releases
    SAVE = "save"  # `scan --save`, which leaves a job only when its scan is held


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    HELD = "held"
    DISMISSED = "dismissed"


ACTIVE = [JobState.QUEUED.value, JobState.RUNNING.value]
_TITLES: dict[str, str] = {
    JobKind.COMMIT: "Scan the newest commit of {}",
    JobKind.WHEEL: "Scan the newest wheel of {}",
    JobKind.PACKAGE: "Add the package {}",
    JobKind.INDEX: "Index new releases of {}",
    JobKind.SAVE: "Save a scan of {}",
}


class Job(models.Model):
    """A scan or an indexing in the background, or a scan that is held for a curator."""

    kind = word_field(JobKind)
    subject = NameField(help_text="A repository's or a package's name.")
    state = word_field(JobState, default=JobState.QUEUED.value)
    outcome = models.TextField(blank=True)
    log = models.TextField(blank=True)
    ref = NameField("commit or release", blank=True)
    requested_by = NameField(blank=True, help_text="Empty for a command, such as refresh.")
    queued_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    # Only the task named here may run or finish the job. A job that is taken from a worker gets a new one.
    task_id = NameField(blank=True, editable=False)
    heartbeat_at = models.DateTimeField(null=True, editable=False)
    lost_workers = models.PositiveSmallIntegerField(default=0, editable=False)
    held_scan = models.BinaryField(default=b"")  # compressed JSON

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["subject", "kind"], name="job_by_subject")]
        constraints = [
            one_of("job", "kind", JobKind),
            one_of("job", "state", JobState),
            models.UniqueConstraint(
                fields=["kind", "subject"], condition=models.Q(state__in=ACTIVE), name="job_is_queued_once"
            ),
        ]

    def __str__(self) -> str:
        return _TITLES[self.kind].format(self.subject)


class Upload(models.Model):
    """A file that waits between its preview and its load. Once it is loaded, only the outcome is kept."""

    name = NameField()
    content = models.BinaryField()
    author = NameField()
    uploaded_at = models.DateTimeField(default=timezone.now)
    outcome = models.TextField(blank=True)
    edit = models.ForeignKey("Edit", models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return self.name
