"""Run the cells of one release of transformers. `runs` starts this in the interpreter that has torch.

    python -m tests.benchmarks.runs_cells WORK RELEASE PACKAGE...

It forks for each recipe and again for each family, so that no patch leaks, and writes one file of cells
for each package.
"""

import contextlib
import functools
import json
import multiprocessing
import sys
import traceback
from pathlib import Path

import torch
import torch._dynamo  # Slow to import, and every fork would.

from tests.benchmarks import runs_models, runs_stand_ins
from tests.benchmarks.runs_plan import TRIALS
from tests.benchmarks.runs_recipes import RECIPES, Recipe

WORKS = {"outcome": "works", "stage": None, "error": None, "path": None, "line": None}


def in_fork(function, *args):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function(*args)))
    child.start()
    # Without this, the death of the child would leave `recv` waiting.
    sender.close()
    result = receiver.recv()
    child.join()
    return result


def crash(stage, error, folder):
    """Describe an error, placed at the last line of the package that it passed through."""
    # Lazy modules wrap the error of an import in one of their own.
    if str(error).startswith("Failed to import") and error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder)]
    return {
        "outcome": "crashes",
        "stage": stage,
        "error": f"{type(error).__name__}: {error}",
        "path": str(Path(own[-1].filename).relative_to(folder)) if own else None,
        "line": own[-1].lineno if own else None,
        "raised_by_package": bool(own) and own[-1] is frames[-1] and own[-1].line.startswith("raise "),
        "traceback": "".join(traceback.format_exception(error)),
    }


def forward(model, inputs):
    with torch.no_grad():
        model.eval()(**inputs)


def train(model, inputs):
    output = model.train()(**inputs, labels=inputs["input_ids"])
    # A forward pass for reinforcement learning leaves the loss to its caller.
    (output.logits.sum() if output.loss is None else output.loss).backward()


def generate(model, inputs):
    model.eval().generate(**inputs, min_new_tokens=3, max_new_tokens=3, do_sample=False)


STAGES = {"forward": forward, "train": train, "generate": generate}


def run_cell(recipe, family, folder=None):
    inputs = runs_models.tiny_input(family)
    stage = "apply"
    try:
        recipe.patch_library(family)
        stage = "build"
        model = runs_models.tiny_model(family, recipe.attention)
        stage = "apply"
        recipe.patch_model(model)
        for stage in recipe.stages:
            STAGES[stage](model, recipe.adapt(inputs))
    except Exception as error:
        return crash(stage, error, folder)
    return WORKS


def run_unpatched(family, attention, stages):
    recipe = Recipe()
    recipe.attention, recipe.stages = attention, stages
    if attention.startswith("flash"):
        runs_stand_ins.replace_flash_attention()
    return run_cell(recipe, family)


@functools.cache
def works_unpatched(family, attention, stages):
    # The import is outside the fork, so that every cell profits.
    with contextlib.suppress(ImportError):
        runs_models.model_class(family)
        cell = in_fork(run_unpatched, family, attention, stages)
        if cell["error"]:
            print(f"Dropped {family} with {attention}, unpatched {cell['stage']}: {cell['error'][:200]}")
        return not cell["error"]
    return False


def run_recipe(recipe, families, folder):
    """Return the cell of each family. A failed import is one cell, since it is the same for all."""
    sys.path.insert(0, str(folder))
    if recipe.attention.startswith("flash"):
        runs_stand_ins.replace_flash_attention()
    with contextlib.redirect_stdout(sys.stderr):
        try:
            recipe.load()
        except Exception as error:
            return {families[0]: crash("import", error, folder)}
        return {
            family: in_fork(run_cell, recipe, family, folder) for family in filter(recipe.covers, families)
        }


def run_trial(trial, release, folder):
    for name in trial.recipes:
        recipe = RECIPES[name]()
        families = [each for each in trial.families if works_unpatched(each, recipe.attention, recipe.stages)]
        cells = in_fork(run_recipe, recipe, families, folder) if families else {}
        for family, cell in cells.items():
            yield {
                "package": trial.package,
                "transformers": release,
                "family": family,
                "recipe": name,
                **cell,
            }


def main():
    work, release, *packages = sys.argv[1:]
    torch.set_num_threads(1)
    for trial in (each for each in TRIALS if each.package in packages):
        cells = list(run_trial(trial, release, Path(work, "packages", trial.package)))
        Path(work, "cells", release, f"{trial.package}.json").write_text(json.dumps(cells, indent=1))
        print(f"{trial.package} with transformers {release}: {len(cells)} cells", flush=True)


if __name__ == "__main__":
    main()
