"""Compare the index's attributes with real models, configs, caches and outputs. This imports transformers.

Run it with a Python that has torch, msgspec, platformdirs and an indexed release of transformers:

    python -m tests.benchmarks.instance_accuracy [--index FILE] [--families 120] [--show 40]

The families of `runs_plan` are built tiny and run. A seeded sample of the others is built on the meta device
from default configs. No weights are downloaded.
"""

import argparse
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import torch
import transformers
from transformers.models.auto import modeling_auto

from catalog import locations
from catalog.upstream.bindings import EACH, SUBMODULE
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import open_index
from tests.benchmarks import runs_models
from tests.benchmarks.index_accuracy import ABSENT, bound_names
from tests.benchmarks.runs_plan import TRIALS

# The defaults describe full-size models, whose thousands of like parts take long to build.
MOST = {"num_hidden_layers": 4, "num_experts": 8, "num_local_experts": 8, "n_routed_experts": 8}


def run_tiny(family):
    model = runs_models.tiny_model(family, "eager")
    return model, model(**runs_models.tiny_input(family), use_cache=True)


def build_default(family):
    config = transformers.CONFIG_MAPPING[family]()
    for part in (config, getattr(config, "text_config", None)):
        for name, most in MOST.items():
            if isinstance(value := getattr(part, name, None), int):
                setattr(part, name, min(value, most))
    has_head = family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    with torch.device("meta"):
        return [
            (transformers.AutoModelForCausalLM if has_head else transformers.AutoModel).from_config(config)
        ]


def built_objects(sample_size):
    tiny = sorted({family for trial in TRIALS for family in trial.families})
    others = sorted(set(modeling_auto.MODEL_MAPPING_NAMES) - set(tiny))
    sample = random.Random(0).sample(others, min(sample_size, len(others)))
    found, built = [], 0
    for family in tiny + sample:
        try:
            found += (run_tiny if family in tiny else build_default)(family)
        except Exception:
            continue  # The release lacks it, it needs another library, or its defaults don't make a model.
        built += 1
    print(f"{built} of {len(tiny + sample)} families were built")
    return found


def path_of(kind):
    return f"{kind.__module__}.{kind.__qualname__}"


def is_upstream(value):
    return type(value).__module__.startswith("transformers.") and not isinstance(value, type)


def own_attributes(instance):
    """Return what was set on an instance, with what torch keeps apart."""
    held = vars(instance)
    return held | held.get("_modules", {}) | held.get("_parameters", {}) | held.get("_buffers", {})


def instances_by_class(roots):
    """Return every object of transformers that the roots hold, at any depth."""
    found, seen, waiting = defaultdict(list), set(), list(roots)
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if is_upstream(value) and hasattr(value, "__dict__"):
            found[type(value)].append(value)
            waiting += own_attributes(value).values()
        elif isinstance(value, torch.nn.Module):
            waiting += value.children()
        elif isinstance(value, list | tuple):
            waiting += value
    return found


def read(instance, name):
    try:
        return getattr(instance, name, ABSENT)
    except Exception:
        return None  # A property that is there, and fails in this state.


def existence_verdict(attribute, is_present):
    if attribute.exists is None:
        return "unknown, present" if is_present else "unknown, absent"
    if attribute.exists != is_present:
        return "wrongly present" if attribute.exists else "wrongly absent"
    return "present right" if is_present else "absent right"


def class_verdicts(attribute, values):
    values = [each for each in values if each is not None]
    if attribute.classes and values:
        if any(path_of(type(each)) not in attribute.classes for each in values):
            bases = [set(map(path_of, type(each).__mro__)) for each in values]
            yield "class is a base" if all(each & set(attribute.classes) for each in bases) else "class wrong"
        else:
            yield "class right"
    elif any(map(is_upstream, values)):
        yield "class unknown"


def verdicts(index, kind, instances, ever_bound):
    """Ask for the names that the instances have, and those that the class has in any release."""
    names = {name for each in instances for name in own_attributes(each)}
    for ancestor in kind.__mro__:
        names |= ever_bound.get((ancestor.__module__, ancestor.__qualname__), set())
    for name in sorted(name for name in names if name.isidentifier() and not name.startswith("__")):
        values = [value for each in instances if (value := read(each, name)) is not ABSENT]
        attribute = index.attribute(path_of(kind), name, transformers.__version__)
        yield existence_verdict(attribute, bool(values)), name
        yield from ((verdict, name) for verdict in class_verdicts(attribute, values))
        if items := [item for each in values if isinstance(each, torch.nn.ModuleList) for item in each]:
            attribute = index.attribute(path_of(kind), name + EACH, transformers.__version__)
            yield from ((verdict, name + EACH) for verdict in class_verdicts(attribute, items))


def compare(index, sample_size, show):
    ever_bound = defaultdict(set)
    for module, scope, name in bound_names(index):
        ever_bound[module, scope].add(name.removeprefix(SUBMODULE))
    classes = instances_by_class(built_objects(sample_size))
    found = defaultdict(list)
    for kind, instances in classes.items():
        for verdict, name in verdicts(index, kind, instances, ever_bound):
            found[verdict].append((name, kind.__name__))
    print(f"transformers {transformers.__version__}: {len(classes):,} classes")
    for verdict, answers in sorted(found.items()):
        print(f"{len(answers):9,} {verdict}")
        if not verdict.endswith("right"):
            examples = dict(answers)
            for name, count in Counter(name for name, _ in answers).most_common(show):
                print(f"{count:16,} like {examples[name]}.{name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path, help="an unpacked index; by default the shipped one")
    parser.add_argument("--families", type=int, default=120, help="how many to build from default configs")
    parser.add_argument("--show", type=int, default=0, help="how many kinds of each miss to list")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as home:
        shipped = locations.SHIPPED_INDEX
        index = SymbolIndex(options.index) if options.index else open_index(Path(home), shipped)
        compare(index, options.families, options.show)


if __name__ == "__main__":
    main()
