"""The class of an object, from the route that the code takes to it: `model.model.layers[i].mlp`."""

import re
from collections.abc import Iterator

from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.values import Unknown
from catalog.upstream.bindings import EACH

_MODEL = re.compile(r"(^|[._])model$")


def routes(owner: Unknown) -> Iterator[tuple[Unknown, tuple[str, ...]]]:
    """Yield the object and then each one that holds it, with the steps from there to the object."""
    steps: list[str] = []
    holder: Unknown | None = owner
    while holder:
        yield holder, tuple(steps)
        if steps[:1] == [EACH] and holder.step != EACH:
            steps[0] = holder.step + EACH
        else:
            steps.insert(0, holder.step)
        holder = holder.holder


def class_in_family(knowledge: Knowledge, owner: Unknown, family: str) -> str | None:
    """Return the object's class in a model of this family, if all its model classes with that route agree."""
    *_, (root, steps) = routes(owner)
    steps = steps[:-1] if steps[-1:] == ("__class__",) else steps
    if not steps or not (root.kind or _MODEL.search(root.name)):
        return None
    models = [root.kind] if root.kind else knowledge.model_classes(family)
    found = {knowledge.submodule_class(model, steps) for model in models} - {None}
    return found.pop() if len(found) == 1 else None
