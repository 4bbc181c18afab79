"""The objects' fields, for the OpenAPI schema. A test holds them to what `queries.exports` writes."""

from collections.abc import Iterable
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DictField, IntegerField, ListField

from catalog.domain.vocabulary import Component, Hardware, Purpose, Trigger, Upstream
from catalog.formats.patch_fields import FIELDS, PatchField

Shape = serializers.Serializer[Any]


def _text(meaning: str) -> CharField:
    return CharField(help_text=meaning)


def _optional(meaning: str) -> CharField:
    return CharField(help_text=meaning, allow_null=True, allow_blank=True)


def _word(words: Iterable[str], meaning: str, *, nullable: bool = False) -> serializers.ChoiceField:
    return serializers.ChoiceField([str(word) for word in words], help_text=meaning, allow_null=nullable)


def _names(meaning: str) -> ListField:
    return ListField(child=CharField(), help_text=meaning)


def _count(what: str) -> IntegerField:
    return IntegerField(help_text=f"{what}. Only current, visible rows with the role `patch` count.")


def _declared(field: PatchField) -> "serializers.Field[Any, Any, Any, Any]":
    """Return the schema's form of a patch's field."""
    kind = field.kind
    options: dict[str, Any] = {"help_text": field.meaning, "allow_null": kind.nullable}
    if kind.words:
        return serializers.ChoiceField(kind.words, **options)
    if kind.json_type is list:
        return ListField(child=DictField() if kind.item_type is dict else CharField(), **options)
    if kind.json_type is str:
        return CharField(allow_blank=kind.nullable, **options)
    return BooleanField(**options) if kind.json_type is bool else IntegerField(**options)


class PatchSerializer(Shape):
    def get_fields(self) -> "dict[str, serializers.Field[Any, Any, Any, Any]]":
        return {field.name: _declared(field) for field in FIELDS if field.public}


class ArchitectureSerializer(Shape):
    name = _text("As config.json gives it.")
    family = _optional("The model implementation that it belongs to.")
    no_family = _optional("Why it has no family, where a reason is known.")
    listed_by = _names("Registries that list the name, which is not to say that they support it.")
    repositories = _names("The projects that patch it. Patches on shared code don't count.")
    patch_count = _count("Their patches")
    class_path = _optional("Where transformers defines the class, or last did.")
    first_release = _optional("The first indexed release that defines it.")
    last_release = _optional("The last one.")
    note = _optional("A curator's note.")


class ModelNameSerializer(Shape):
    architecture = _optional("The architecture that it stands for. Null where it names a whole family.")
    family = _optional("That model's family.")
    matched = _text("The Hub id, series, architecture or family that it was read as.")
    guessed = BooleanField(help_text="The name is not known, and only resembles `matched`.")
    origin = _optional("Where the fact about a Hub id or series comes from.")


class RepositorySerializer(Shape):
    name = _text("As owner/name.")
    url = _text("Its home.")
    distribution = _optional("The name that pip installs it by.")
    import_packages = _names("The names that Python imports it by.")
    license = _optional("As an SPDX expression.")
    note = _optional("A curator's note.")
    patch_count = _count("Its patches")
    file_count = _count("Files with a patch")
    target_count = _count("Patched targets")
    family_count = _count("Patched families")
    scanned = BooleanField(
        help_text="False if its source was never read. Then its counts are only of listed rows."
    )
    description = _optional("What the project is, in one sentence.")
    description_verified = BooleanField(help_text="A curator has checked the description.")
    model_written = BooleanField(help_text="A model wrote the description, and no curator has checked it.")


class FeatureSerializer(Shape):
    id = _text("Stable for good.")
    repository = _text("As owner/name.")
    title = _text("What a user would call it.")
    summary = _optional("What it does, and why.")
    purpose = _word(Purpose, "What it is mainly for.", nullable=True)
    hardware = _word(Hardware, "The only hardware on which it applies. Null for any.", nullable=True)
    trigger = _word(Trigger, "What makes it run.", nullable=True)
    on_by_default = BooleanField(help_text="Null unless its trigger is `option`.", allow_null=True)
    switches = ListField(
        child=DictField(),
        help_text="Each has a `name`, in which `*` stands for a series of functions, and may have the "
        "`value` that it needs, `off` if it turns the feature off, and its `source` as path:line.",
    )
    usage = _optional("A line to copy. It turns the feature on, or off if it is on by default.")
    source = _optional("The path:line that shows when it runs.")  # type: ignore[assignment]
    read_in = _optional("The release or the commit that its lines are of.")
    source_url = _optional("A link to that line, or failing that to the file or the repository.")
    upstream_url = _optional("The upstream issue or pull request that the source cites.")
    through = _optional("The project whose patches it turns on.")
    rules = ListField(child=DictField(), help_text="A patch joins it if one of these matches.")
    families = _names("The families of its patches.")
    patch_count = _count("Its patches")
    family_count = _count("Their families")
    retired = BooleanField(help_text="The shipped catalog once had it, and has it no longer.")
    verified = BooleanField(help_text="A curator has checked it.")
    model_written = BooleanField(help_text="A model wrote its text, and no curator has checked it.")

    def get_fields(self) -> "dict[str, serializers.Field[Any, Any, Any, Any]]":
        excepted = ListField(child=DictField(), help_text="A patch stays out if one of these matches.")
        return super().get_fields() | {"except": excepted}  # Python takes no attribute of this name


class FileSerializer(Shape):
    repository = _text("As owner/name.")
    path = _text("From the repository's root, or inside the wheel.")
    source_url = _text("A link to the file, or to the repository if it is not known where that has it.")
    patch_count = _count("Its patches")


class TargetSerializer(Shape):
    name = _text("The dotted name.")
    library = _text("Its top-level package.")
    family = _optional("The family in whose module it lies, in transformers or in a serving engine.")
    component = _word(Component, "The part of a model.")
    upstream = _word(Upstream, "Its status in the newest indexed release.")
    upstream_since = _optional("The release that removed it.")
    repositories = _names("The projects that patch it.")
    patch_count = _count("Their patches")
