"""Which targets some repositories share."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Min

from catalog.models import Patch
from catalog.queries.breakdown import Writer


@dataclass(frozen=True)
class SharedTarget:
    name: str
    writers: list[Writer | None]  # one for each compared repository


def shared_targets(repositories: list[str]) -> list[SharedTarget]:
    """The targets that two or more of them patch, those that most do first."""
    patches = Patch.objects.in_force().filter(repository__in=repositories).exclude(target=None).order_by()
    writers: dict[str, dict[str, Writer]] = defaultdict(dict)
    for target, *writer in patches.values_list("target", "repository").annotate(
        first=Min("id"), count=Count("*")
    ):
        writers[target][writer[0]] = Writer(*writer)
    shared = sorted(
        (name for name in writers if len(writers[name]) > 1), key=lambda name: (-len(writers[name]), name)
    )
    return [SharedTarget(name, [writers[name].get(each) for each in repositories]) for name in shared]
