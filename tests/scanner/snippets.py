LLAMA = "transformers.models.llama.modeling_llama"
PRELUDE = (
    f"import importlib, sys, torch, transformers, {LLAMA} as ml; from {LLAMA} import LlamaMLP, LlamaModel\n"
)


def brief(patch):
    """`LINE TARGET`, with `L` for llama's module and `?` before what is unresolved, then what is unusual."""
    target = patch.target.replace(LLAMA, "L") if patch.target else f"?{patch.written}"
    unusual = [word for word in (patch.role, patch.scope) if word not in ("patch", "process")]
    return " ".join([str(patch.line), target, *unusual])


def linked(patch):
    """`LINE TARGET FAMILIES`, with `L` for llama's module and `M` for the package of all models."""
    target = patch.target or f"?{patch.written}"
    short = target.replace(LLAMA, "L").replace("transformers.models.", "M.")
    return " ".join([str(patch.line), short, ",".join(patch.families)]).rstrip()


def texts(record):
    """Its conditions, with `^` before those from further out."""
    return ["^" * condition.outer + condition.text for condition in record.conditions]
