"""The objects' fields, for the OpenAPI schema. A test holds them to what `queries.objects` writes."""

from collections.abc import Iterable
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DictField, IntegerField, ListField

from catalog.domain.vocabulary import Component, Evidence, Role, Scope, State, Upstream

Shape = serializers.Serializer[Any]


def _text(meaning: str) -> CharField:
    return CharField(help_text=meaning)


def _optional(meaning: str) -> CharField:
    return CharField(help_text=meaning, allow_null=True, allow_blank=True)


def _word(words: Iterable[str], meaning: str) -> serializers.ChoiceField:
    return serializers.ChoiceField([str(word) for word in words], help_text=meaning)


def _names(meaning: str) -> ListField:
    return ListField(child=CharField(), help_text=meaning)


def _count(what: str) -> IntegerField:
    return IntegerField(help_text=f"{what}. Only current, visible rows with the role `patch` count.")


class Patch(Shape):
    id = _text("Stable for good, on every installation that loads the same data.")
    repository = _text("As owner/name.")
    path = _text("The source file. For a patch seen only in a wheel, the path inside it.")
    line = IntegerField(allow_null=True, help_text="In `commit`, or else in `release`.")
    statement = _optional("The imported row's text, unchanged.")
    written = _text("The target as the code spells it.")
    target = _optional("The owner's canonical path plus the attribute. Null if unresolved.")
    library = _optional("The target's top-level package.")
    family = _optional("The transformers model package that it is aimed at. Null for shared code.")
    component = _word(Component, "The part of a model.")
    role = _word(Role, "Only `patch` changes another project's behaviour.")
    scope = _word(Scope, "A module or class, or one model object.")
    replacement = _optional("What is written there.")
    replacement_cut = BooleanField(help_text="The listed row ends before the replacement does.")
    evidence = _word(Evidence, "Read from source, or only imported from a list.")
    state = _word(State, "Whether the newest scan that could hold the file found it.")
    source_url = _text("A link to the line, or failing that to the file.")
    commit = _optional("The newest scanned commit that has it.")
    release = _optional("The newest scanned release that has it, where no commit does.")
    upstream = _word(Upstream, "The target's standing in the newest indexed release.")
    upstream_since = _optional("The release that removed the target.")
    verified = BooleanField(help_text="A curator has checked it.")
    note = _optional("A curator's note.")
    reason = _optional("Why the project patches this.")
    upstream_url = _optional("An upstream issue or pull request.")
    unneeded_since = _optional("The release since which it is no longer needed.")
    architectures = _names("Architectures that a curator linked it to.")
    import_path = _optional("The target under the path that the code uses.")
    function = _optional("The function that applies it. Null if it runs on import, or is only listed.")
    idiom = _optional("How the write is made, such as `assignment`.")
    conditions = ListField(
        child=DictField(), help_text="What must hold for it to run; each has a `kind` and a `text`."
    )
    undone = BooleanField(help_text="The same file puts the original back.")
    replacement_path = _optional("The file that defines the replacement.")
    replacement_line = IntegerField(allow_null=True, help_text="Its line there.")
    replacement_params = _optional("Its parameters; `=` marks one with a default.")


class Architecture(Shape):
    name = _text("As config.json gives it.")
    family = _optional("Its transformers model package.")
    listed_by = _names("Registries that list the name, which is not to say that they support it.")
    repositories = _names("The projects that patch it. Patches on shared code don't count.")
    patch_count = _count("Their patches")
    class_path = _optional("Where transformers defines the class, or last did.")
    first_release = _optional("The first indexed release that defines it.")
    last_release = _optional("The last one.")
    note = _optional("A curator's note.")


class Repository(Shape):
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


class File(Shape):
    repository = _text("As owner/name.")
    path = _text("From the repository's root, or inside the wheel.")
    source_url = _text("A link to the file.")
    patch_count = _count("Its patches")


class Target(Shape):
    name = _text("The dotted name.")
    library = _text("Its top-level package.")
    family = _optional("Its transformers model package.")
    component = _word(Component, "The part of a model.")
    upstream = _word(Upstream, "Its standing in the newest indexed release.")
    upstream_since = _optional("The release that removed it.")
    repositories = _names("The projects that patch it.")
    patch_count = _count("Their patches")
