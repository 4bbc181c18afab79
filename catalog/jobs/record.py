"""One attempt at a job, and all that it may write to the job's row."""

from dataclasses import dataclass

from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat, Now
from django.utils import timezone

from catalog.models import Job, JobState
from catalog.sources.source import printable


class LeaseLostError(Exception):
    """The job has gone to another worker, so nothing of this attempt may be kept."""


def log_line(text: str) -> Concat:
    """Return the log with one more entry, as a value for `update`."""
    lines = "\n".join(map(printable, text.splitlines()))
    return Concat(F("log"), Value(f"{timezone.now():%Y-%m-%d %H:%M:%S} {lines}\n"), output_field=TextField())


@dataclass(frozen=True)
class Attempt:
    """One task's turn at a job. It can write only while the job is running under that task."""

    job_id: int
    task_id: str

    def rows(self) -> QuerySet[Job]:
        """Return the job's row, for as long as it is this attempt's."""
        return Job.objects.filter(id=self.job_id, task_id=self.task_id, state=JobState.RUNNING)

    def start(self) -> bool:
        """Claim the job, and return whether that succeeded."""
        waiting = Job.objects.filter(id=self.job_id, task_id=self.task_id, state=JobState.QUEUED)
        return bool(waiting.update(state=JobState.RUNNING, heartbeat_at=Now(), log=log_line("Started.")))

    def renew_lease(self) -> bool:
        return bool(self.rows().update(heartbeat_at=Now()))

    def say(self, text: str, **columns: str) -> None:
        """Add a line to the job's log, and set these columns."""
        if not self.rows().update(log=log_line(text), **columns):
            raise LeaseLostError

    def finish(self, state: JobState, outcome: str) -> None:
        """End the job. Call it in the transaction that saves the result: then both happen, or neither."""
        ended = {"state": state, "outcome": printable(outcome), "finished_at": timezone.now()}
        if not self.rows().update(log=log_line(outcome), **ended):
            raise LeaseLostError
