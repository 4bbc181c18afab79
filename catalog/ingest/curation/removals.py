"""Takes projects and patches out of the database, when the edit that brought them is undone."""

from django.db.models import QuerySet

from catalog.ingest.write import Write
from catalog.models import Patch, Repository, Sighting, SourceFile


def remove_repository(write: Write, name: str) -> None:
    """Remove a project with all its evidence. Overrides stay, and apply again if it comes back."""
    repository = Repository.objects.get(name=name)
    Sighting.objects.filter(snapshot__repository=repository).delete()
    remove_patches(write, Patch.objects.filter(repository=repository))
    repository.features.all().delete()
    repository.files.all().delete()
    repository.snapshots.all().delete()
    repository.delete()
    write.stale.repositories.discard(name)


def remove_patches(write: Write, patches: QuerySet[Patch]) -> None:
    """Remove patches that have no sighting left, and the files that held nothing else."""
    files = set()
    for file, repository, target, feature, families in patches.values_list(
        "file", "repository", "target", "feature", "families"
    ):
        files.add(file)
        write.stale.repositories.add(repository)
        write.stale.targets.update(filter(None, [target]))
        write.stale.features.update(filter(None, [feature]))
        write.stale.families.update(families)
    write.changed = write.stale.every_architecture = write.stale.layout = True
    patches.delete()
    SourceFile.objects.filter(id__among=files, patches=None).delete()
