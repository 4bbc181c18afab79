from catalog.models.architectures import Architecture, Family, Registry
from catalog.models.curation import Edit, EditStep, Override
from catalog.models.evidence import Sighting, Snapshot
from catalog.models.patches import Patch, PatchQuerySet, Target
from catalog.models.repositories import Repository, SourceFile
from catalog.models.state import CatalogState

__all__ = [
    "Architecture",
    "CatalogState",
    "Edit",
    "EditStep",
    "Family",
    "Override",
    "Patch",
    "PatchQuerySet",
    "Registry",
    "Repository",
    "Sighting",
    "Snapshot",
    "SourceFile",
    "Target",
]
