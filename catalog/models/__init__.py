"""The catalog's tables and their constraints."""

from catalog.models.architectures import Architecture, Family, Registry
from catalog.models.changes import Change, IndexedRelease
from catalog.models.curation import AwaitedPatch, Edit, EditStep, Override, Withdrawal
from catalog.models.evidence import Sighting, Snapshot
from catalog.models.features import Feature, FeatureQuerySet
from catalog.models.jobs import Job, JobKind, JobState, Upload
from catalog.models.patches import Patch, PatchQuerySet, Target
from catalog.models.repositories import Repository, SourceFile
from catalog.models.state import CatalogState

__all__ = [
    "Architecture",
    "AwaitedPatch",
    "CatalogState",
    "Change",
    "Edit",
    "EditStep",
    "Family",
    "Feature",
    "FeatureQuerySet",
    "IndexedRelease",
    "Job",
    "JobKind",
    "JobState",
    "Override",
    "Patch",
    "PatchQuerySet",
    "Registry",
    "Repository",
    "Sighting",
    "Snapshot",
    "SourceFile",
    "Target",
    "Upload",
    "Withdrawal",
]
