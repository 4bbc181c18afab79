"""Keeps this release's database, export, curation file and interface in a new folder named by its version."""

import json
import lzma
import os
import sqlite3
import tomllib
from pathlib import Path

import django

import tests.environment  # noqa: F401  (an empty home of its own)

HERE = Path(__file__).parent


def fill_the_catalog():
    from catalog.domain.conditions import Condition, Kind
    from catalog.domain.insides import Action, Routine, Use
    from catalog.domain.scan import ScannedImport, Skipped
    from catalog.domain.vocabulary import Subject
    from catalog.ingest.curation.additions import add_family, add_patch, add_repository
    from catalog.ingest.curation.edits import editing
    from catalog.ingest.curation.undoing import undo
    from tests.factories import (
        KERNELS,
        PATH,
        commit,
        feature,
        load_families,
        load_features,
        load_sample,
        patch,
        save,
        scanned,
        wheel,
    )

    load_sample()
    load_families()
    load_features(feature())
    save(
        wheel("1.0", scanned("LlamaModel", path="kernels/old.py"), day=1, requires={"transformers": ">=4.50"})
    )
    guarded = scanned(
        conditions=(Condition(Kind.VERSION, "transformers", ">=", "4.50"),), replacement_params="self, x="
    )
    imports = (ScannedImport(PATH, 1, "transformers.Trainer"),)
    routines = (Routine(PATH, 3, "apply", uses=(Use(Action.READ, PATH, 4, "transformers.Trainer.train"),)),)
    save(
        commit(
            2,
            guarded,
            imports=imports,
            routines=routines,
            skipped=(Skipped("src/kernels/bad.py", "invalid syntax"),),
        )
    )
    with editing("curator", "Correct several things", "The source says so.") as draft:
        corrected = {"note": "Fused — and checked.", "verified": True, "architectures": ["OrionForCausalLM"]}
        draft.decide(
            Subject.PATCH, {patch("LlamaMLP").id: corrected, patch("T5LayerNorm").id: {"hidden": True}}
        )
        draft.decide(Subject.ARCHITECTURE, {"OrionForCausalLM": {"family": "llama"}})
        draft.decide(Subject.FEATURE, {"kernels-fast-mlp": {"title": "Quicker MLP", "verified": True}})
        add_family(draft, "newmodel", {"location": "hub"})
        add_repository(draft, "new/project", {"license": "MIT"})
        add_patch(
            draft, {"repository": "new/project", "path": "a.py", "statement": "BertModel.forward = f"}, {}
        )
    with editing("curator", "A mistake") as draft:
        draft.decide(Subject.REPOSITORY, {KERNELS: {"note": "Wrong."}})
    undo(draft.edit.id, "curator")


def record(folder):
    from django.conf import settings
    from django.core.management import call_command

    from catalog.queries.exports.curation import curation_json
    from tests.factories import backup
    from tests.released.functions import offered_functions
    from tests.released.interface import interface

    folder.mkdir()
    call_command("migrate", verbosity=0)
    fill_the_catalog()
    copy = settings.HOME / "copy.sqlite3"
    sqlite3.connect(settings.DATABASES["default"]["NAME"]).execute("VACUUM INTO ?", [str(copy)])
    (folder / "catalog.sqlite3.xz").write_bytes(lzma.compress(copy.read_bytes()))
    (folder / "export.json.xz").write_bytes(lzma.compress(backup().encode()))
    (folder / "curation.json").write_text("".join(curation_json()), encoding="utf-8")
    (folder / "interface.txt").write_text("\n".join(sorted(interface(backup()))) + "\n")
    (folder / "functions.json.xz").write_bytes(lzma.compress(json.dumps(offered_functions()).encode()))


if __name__ == "__main__":
    os.environ.pop("DATABASE_URL", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "catalog.settings"
    django.setup()
    record(HERE / tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"])
