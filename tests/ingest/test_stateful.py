"""Random work in two homes, against a plain model of what readers must see in each."""

import random
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import pytest

from catalog.domain.errors import InputError
from catalog.domain.vocabulary import Subject
from catalog.ingest.curation.additions import accept_scan
from catalog.ingest.curation.edits import Verdict, editing
from catalog.ingest.curation.undoing import undo
from catalog.models import Patch, Repository
from tests.factories import KERNELS, backup, commit, empty_the_catalog, load_json, load_text, save, scanned
from tests.homes import Homes, curation_file, uploaded

STEPS = 70
IN_SOURCE = ["Alpha", "Beta", "Gamma", "Delta"]
IN_LISTS = ["Kappa", "Sigma"]
SCAN, ROW = "scan", "row"


@dataclass
class Change:
    """An edit as the model sees it. A place is a patch's name and a field, or the project's scan."""

    id: int
    before: dict
    time: int


@dataclass
class Model:
    """One home. The latest decision for each place stands, and None is one too."""

    decided: dict = field(default_factory=dict)  # place: (time, value)
    scanned: dict = field(default_factory=dict)  # name: path, in the newest scan
    changes: list = field(default_factory=list)  # those that are not undone
    touched: dict = field(default_factory=dict)  # place: when a scan or a transfer last changed it

    def value(self, place):
        return dict(self.scanned) if place == SCAN else self.decided.get(place, (0, None))[1]

    def present(self):
        return [*self.scanned, *(name for name in IN_LISTS if self.value((name, ROW)))]

    def visible(self):
        return sorted(
            (
                name,
                self.scanned.get(name, "listed.py"),
                self.value((name, "note")) or self.value((name, ROW)) or "",
            )
            for name in self.present()
            if not self.value((name, "hidden"))
        )


class World:
    def __init__(self, seed):
        self.random, self.clock = random.Random(seed), count(1)
        self.source = {name: f"kernels/file{at % 2}.py" for at, name in enumerate(IN_SOURCE)}
        self.days = count(1)
        load_json({"repositories": [KERNELS]})
        self.homes, self.models = Homes("one", "two"), {"one": Model(), "two": Model()}
        self.ids = {"one": {}, "two": {}}
        self.files = []  # every curation file that was written, with the decisions in it

    @property
    def model(self):
        return self.models[self.homes.present]

    def record(self, edit, values):
        """Note that an edit gave places these values."""
        before = {
            place: self.model.value(place) for place in values if self.model.value(place) != values[place]
        }
        assert bool(edit) == bool(before)
        if edit:
            self.model.changes.append(Change(edit.id, before, next(self.clock)))
            self.put({place: values[place] for place in before})

    def put(self, values):
        for place, value in values.items():
            if place == SCAN:
                self.model.scanned = value
            else:
                self.model.decided[place] = next(self.clock), value

    def edit(self):
        if names := self.model.present():
            name = self.random.choice(names)
            field, value = self.random.choice(
                [("note", f"Note {next(self.clock)}"), ("note", None), ("hidden", True), ("hidden", None)]
            )
            key = Patch.objects.get(written__endswith=name).id
            with editing("curator", "Edited") as draft:
                draft.decide(Subject.PATCH, {key: {field: value or Verdict.RESET}})
            self.record(draft.edit, {(name, field): value})

    def upload(self):
        names, note = self.random.sample(IN_LISTS, self.random.randint(1, 2)), f"Listed {next(self.clock)}"
        lines = [f"{KERNELS},listed.py,modeling_llama.{name} = Fast,{note}" for name in names]
        edit = uploaded("\n".join(["repository,path,statement,note", *lines]))
        self.record(edit, {(name, ROW): self.model.value((name, ROW)) or note for name in names})

    def rename(self):
        old, new = self.random.choice(sorted(self.source.values())), f"kernels/file{next(self.clock) + 1}.py"
        self.source = {name: new if path == old else path for name, path in self.source.items()}

    def move(self):
        """Move a function to another file, delete it, or bring it back."""
        name = self.random.choice(IN_SOURCE)
        if name in self.source and len(self.source) > 1 and self.random.random() < 0.4:
            del self.source[name]
        else:
            self.source[name] = self.random.choice(sorted(self.source.values()))

    def new_commit(self):
        patches = [
            scanned(name, line=line, path=path, function=f"apply_{name}")
            for line, (name, path) in enumerate(self.source.items(), 1)
        ]
        return commit(next(self.days), *patches)

    def scan(self):
        save(self.new_commit())
        self.model.scanned, self.model.touched[SCAN] = dict(self.source), next(self.clock)

    def accept(self):
        with editing("curator", "Accepted") as draft:
            accept_scan(draft, KERNELS, self.new_commit())
        self.model.changes.append(Change(draft.edit.id, {SCAN: self.model.value(SCAN)}, next(self.clock)))
        self.put({SCAN: dict(self.source)})

    def undo(self):
        """An undo is an exact inverse. It may be refused, but only where something has come since."""
        if not self.model.changes:
            return
        change = self.random.choice(self.model.changes[-3:])
        later = [each for each in self.model.changes if each.time > change.time]
        is_overlaid = any(
            self.model.touched.get(place, 0) > change.time or any(place in each.before for each in later)
            for place in change.before
        )
        try:
            undo(change.id, "curator")
        except InputError:
            assert is_overlaid
            return
        self.model.changes.remove(change)
        self.put({place: old for place, old in change.before.items() if self.model.value(place) != old})
        if SCAN in change.before:  # a patch that only that scan saw is gone, and may return under another id
            present = set(Patch.objects.values_list("id", flat=True))
            ids = self.ids[self.homes.present]
            self.ids[self.homes.present] = {name: key for name, key in ids.items() if key in present}

    def transfer(self):
        self.files.append((curation_file(), deepcopy(self.model.decided)))
        self.switch()
        self.receive(*self.files[-1])

    def load_an_old_file(self):
        if self.files:
            self.receive(*self.random.choice(self.files))

    def receive(self, text, decided):
        load_text(text)
        for place, decision in decided.items():
            if decision[0] > self.model.decided.get(place, (0, None))[0]:
                self.model.decided[place], self.model.touched[place] = decision, next(self.clock)

    def switch(self):
        self.homes.enter("two" if self.homes.present == "one" else "one")

    def check(self):
        rows = Patch.objects.in_force().values_list("written", "path", "note")
        assert sorted((written.partition(".")[2], *rest) for written, *rest in rows) == self.model.visible()
        assert Repository.objects.get().patch_count == len(rows)
        ids = self.ids[self.homes.present]
        for key, written in Patch.objects.values_list("id", "written"):
            assert ids.setdefault(written, key) == key


ACTIONS = {
    World.edit: 7,
    World.upload: 2,
    World.rename: 2,
    World.move: 2,
    World.scan: 2,
    World.accept: 1,
    World.undo: 4,
    World.transfer: 4,
    World.load_an_old_file: 1,
    World.switch: 1,
}


@pytest.mark.parametrize("seed", range(4))
def test_readers_see_what_the_model_says(db, seed):
    world = World(seed)
    for action in [World.scan, *world.random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS)]:
        print(world.homes.present, action.__name__)  # shown if the test fails
        action(world)
        world.check()

    text, travelling = backup(), curation_file()
    empty_the_catalog()
    load_text(text)
    world.check()
    assert (backup(), curation_file()) == (text, travelling)
