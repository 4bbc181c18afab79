"""A catalog in which one model is patched in every kind of setting."""

from catalog.domain.scan import Option
from catalog.domain.vocabulary import Area, Hardware, OptionKind, Trigger
from tests.factories import KERNELS, PATH, TUNER, commit, feature, load_json, save, scanned

FAST_MLP = "kernels-fast-mlp"


def load_featured():
    """Add projects for other hardware, for export and with unused code, and one that turns another on."""
    derived = {
        "hardware": Hardware.HPU,
        "trigger": Trigger.OPTION,
        "entry_points": ("adapt",),
        "options": (Option("GAUDI_FAST", OptionKind.ENVIRONMENT, "'0'"),),
        "area": Area.EXAMPLES,
    }
    placed = {"function": "apply_to_llama", "replacement_path": "src/kernels/mlp.py", "replacement_line": 7}
    save(commit(1, scanned(**placed)))
    for name in ("ascend", "exporter", "attic"):
        save(commit(1, scanned(replacement=f"{name}_mlp", path=f"{name}/mlp.py", line=21)), f"more/{name}")
    save(commit(1, scanned(replacement="gaudi_mlp", path="gaudi/mlp.py", **derived)), "more/gaudi")
    automatic = {"trigger": "automatic", "on_by_default": None, "switches": []}
    features = [
        feature(
            usage="apply_to_gemma(use_swiglu=False)",
            switches=[{"name": "use_swiglu", "source": f"{PATH}:3"}, {"name": "apply_to_*"}],
            source=f"{PATH}:9",
            read_in=f"{1:040x}",
        ),
        feature("ascend-mlp", repository="more/ascend", title="Ascend MLP", hardware="npu", **automatic),
        feature(
            "exporter-mlp", repository="more/exporter", title="Traced MLP", purpose="export", **automatic
        ),
        feature("attic-mlp", repository="more/attic", title="Old MLP", **automatic | {"trigger": "unused"}),
        feature(
            "tuner-kernels",
            repository=TUNER,
            title="Borrowed kernels",
            through=KERNELS,
            rules=[],
            on_by_default=False,
            switches=[{"name": "enable_borrowing"}],
            usage="enable_borrowing: true",
        ),
    ]
    load_json({"repositories": [{"name": KERNELS, "description": "Quick kernels."}], "features": features})
