"""The catalog as a document or a table, streamed."""

from collections.abc import Iterable, Iterator

from django.db.models import Q, QuerySet

from catalog.domain.scan import Json
from catalog.formats.cells import csv_line
from catalog.formats.writing import document_text, in_pieces
from catalog.models import Architecture, Family, Feature, Patch, Registry, Repository, SourceFile, Target
from catalog.models.patches import FamilyLink
from catalog.queries.exports import objects
from catalog.queries.revisions import consistent_reads

Sections = dict[str, Iterable[object]]


def public_json(patches: QuerySet[Patch], *, filtered: bool) -> Iterator[str]:
    """Yield the public export in pieces. A filtered one holds just what its patches refer to."""
    repositories, architectures = Repository.objects.all(), Architecture.objects.all()
    files, targets = SourceFile.objects.filter(row_count__gt=0), Target.objects.filter(row_count__gt=0)
    chosen = patches.order_by()
    families = Family.objects.filter(spelling_of="")
    features = Feature.objects.visible()
    if filtered:
        features = features.filter(id__in=chosen.values("feature"))
        repositories = repositories.filter(name__in=chosen.values("repository"))
        files = files.filter(id__in=chosen.values("file"))
        targets = targets.filter(name__in=chosen.values("target"))
        linked = Q(name__in=chosen.filter(architectures__isnull=False).values("architectures"))
        used = FamilyLink.objects.filter(patch__in=chosen).values("family")
        architectures = architectures.filter(Q(family__in=used) | linked)
        families = families.filter(Q(name__in=used) | Q(name__in=architectures.values("family")))
    return stream(
        {
            "repositories": objects.repository_objects(repositories),
            "files": objects.file_objects(files),
            "targets": objects.target_objects(targets),
            "families": family_objects(families),
            "registries": registry_objects(),
            "architectures": objects.architecture_objects(architectures),
            "features": objects.feature_objects(features),
            "patches": objects.patch_objects(patches),
        }
    )


def patches_csv(patches: QuerySet[Patch], *extra: str) -> Iterator[str]:
    """Yield patches as CSV in pieces, with these `extra` columns."""
    fields = (*objects.PATCH_FIELDS, *extra)
    with consistent_reads():
        yield csv_line(fields)
        rows = objects.patch_objects(patches, *extra)
        yield from in_pieces(csv_line(patch[field] for field in fields) for patch in rows)


def stream(sections: Sections) -> Iterator[str]:
    """Yield a document in pieces. Its sections must be lazy, so that one transaction reads them all."""
    with consistent_reads():
        yield from in_pieces(document_text(sections))


def family_objects(families: QuerySet[Family], *extra: str) -> Iterator[Json]:
    for family in families:
        yield {
            "name": family.name,
            "location": family.location or None,
            "spellings": family.spellings,
            "architectures": family.named_architectures,
            "note": family.note or None,
        } | {column: getattr(family, column) for column in extra}


def registry_objects() -> Iterator[Json]:
    yield from map(dict, Registry.objects.values("name", "title", "origin", "url"))
