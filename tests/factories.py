"""Small catalogs, built the way users build them: through `load` and `scan --save`."""

import json
from dataclasses import replace

from django.apps import apps
from django.db import connection, transaction

from catalog.domain.scan import Scan, ScannedPatch, SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.formats.lists import read_document
from catalog.ingest.loading import load
from catalog.ingest.scans import enter_scan
from catalog.ingest.transaction import writing
from catalog.models import Patch
from catalog.queries.exports.backup import backup_json
from catalog.resolve.components import component_of
from catalog.upstream.families import family_of

LLAMA = "transformers.models.llama.modeling_llama"
KERNELS = "acme/Kernels"
TUNER = "orbit/tuner"
PATH = "src/kernels/patch.py"

ROWS = [
    f"{KERNELS}:{PATH}: modeling_llama.LlamaMLP = FastMLP",
    f"{KERNELS}:{PATH}: modeling_llama.LlamaRMSNorm = FastRMSNorm",
    f"{KERNELS}:{PATH}: modeling_llama.LlamaForCausalLM.forward = fused_forward",
    f"{KERNELS}:{PATH}: modeling_qwen2_5_vl.Qwen2MLP = FastMLP",
    f"{KERNELS}:{PATH}: modeling_qwen3_moe.Qwen3MoeRMSNorm = FastRMSNorm",
    f"{KERNELS}:src/kernels/t5.py: modeling_t5.T5LayerNorm = partial(",
    f"{TUNER}:tuner/hooks.py: LlamaForCausalLM.forward = tuned_forward",
    f"{TUNER}:tuner/hooks.py: LlamaForCausalLM.forward = original_forward",
    f"{TUNER}:tuner/hooks.py: LlamaFlashAttention2.forward = flash_forward",
    f"{TUNER}:tuner/hooks.py: PreTrainedModel.from_pretrained = classmethod(lazy_load)",
    f"{TUNER}:tuner/hooks.py: PreTrainedModel._tuner_patched = True",
    f"{TUNER}:tuner/remote.py: setattr(module, name, value)",
]
IN_FORCE = 10
CHATGLM = {
    "name": "chatglm",
    "location": "hub",
    "spellings": ["chatglm2", "chatglm3"],
    "architectures": ["ChatGLMForCausalLM", "ChatGLMModel"],
}


def load_text(*texts, **options):
    files = [text if isinstance(text, bytes) else text.encode() for text in texts]
    return load([read_document(data, "list") for data in files], **options)


def load_json(*values, **options):
    return load_text(*map(json.dumps, values), **options)


def load_sample():
    registry = ["llama", "LlamaForCausalLM", "mpt", "MPTForCausalLM", "orion", "OrionForCausalLM"]
    allowlist = '# TensorRT-LLM\nNAMES = frozenset({"LlamaForCausalLM", "BertForSequenceClassification"})'
    return load_text(json.dumps(ROWS), json.dumps(registry), allowlist)


def load_families():
    """A family on the Hub, vLLM's spelling of one in transformers, and an architecture that has none."""
    cohere = {"name": "cohere", "location": "transformers", "spellings": ["commandr"]}
    head = {"name": "Medusa", "no_family": "A speculative decoding head."}
    return load_json({"families": [CHATGLM, cohere], "architectures": [head]}, shipped=True)


def patch(text):
    """The one patch whose statement, or else whose target, holds this text."""
    found = Patch.objects.filter(statement__contains=text) or Patch.objects.filter(
        target__name__endswith=text
    )
    assert len(found) == 1, found
    return found[0]


def curate(key, subject="patch", **values):
    records = [
        {"subject": subject, "key": key, "field": field, "value": value} for field, value in values.items()
    ]
    return load_json({"format": 1, "curation": records})


def scanned(attribute="LlamaMLP", replacement="FastMLP", line=10, path=PATH, **facts):
    target = facts.pop("target", f"{LLAMA}.{attribute}")
    written = facts.pop("written", f"modeling_llama.{attribute}")
    derived = {
        "library": target and target.partition(".")[0],
        "family": target and family_of(target),
        "component": component_of(target or written),
    }
    return ScannedPatch(path, line, written, target, replacement=replacement, **derived | facts)


def unresolved(*families, written="layer.attn.forward", **facts):
    """A patch whose families are known, though its target is not."""
    return scanned(target=None, written=written, families=families, **facts)


def commit(day, *patches, **parts):
    source = SourceInfo(
        SnapshotKind.COMMIT, f"{day:040x}", date=f"2026-03-{day:02}T12:00:00+00:00", packages=("kernels",)
    )
    return Scan(source, patches, **parts)


def wheel(version, *patches, day=None, **source):
    date = day and f"2026-03-{day:02}T12:00:00+00:00"
    return Scan(
        SourceInfo(SnapshotKind.WHEEL, None, "kernels", version, date, ("kernels",), **source), patches
    )


def second_edition(scan):
    return replace(scan, scanner=2)


def save(scan, repository=KERNELS):
    with writing() as write:
        enter_scan(write, repository, scan)
    return write.report


def feature(key="kernels-fast-mlp", **said):
    """A feature of `KERNELS` that claims the patches on MLPs."""
    return {
        "id": key,
        "repository": KERNELS,
        "title": "Fast feed-forward",
        "summary": "Fuses the gate into one kernel.",
        "purpose": "speed",
        "trigger": "option",
        "on_by_default": True,
        "switches": [{"name": "use_swiglu", "source": f"{PATH}:3"}],
        "rules": [{"target": "*MLP"}],
    } | said


def load_features(*features, **options):
    return load_json({"features": features}, **options)


def backup():
    return "".join(backup_json())


def empty_the_catalog():
    """As on another installation. Users stay."""
    with transaction.atomic(), connection.cursor() as cursor:
        for model in apps.get_app_config("catalog").get_models(include_auto_created=True):
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
