"""A small catalog with release histories, for the audit's pages and command."""

from dataclasses import replace

from catalog.ingest.scans import save_scan
from tests.audit.harness import LLAMA, package

FLASH = f"""
def ring(self, hidden_states, attention_mask=None): ...
def apply(packed=False):
    from {LLAMA} import LlamaFlashAttention2
    if packed:
        LlamaFlashAttention2.forward = ring
"""
GATE = f"import {LLAMA} as m\nm.LlamaMLP = Gate\n"
BATCHES = (
    "from transformers import Trainer\ndef batches(self, a, b): ...\nTrainer.get_batch_samples = batches\n"
)
FLASH_CLASS = f"{LLAMA}.LlamaFlashAttention2"
TRACEBACK = f"""
login(token="hf_SECRET")
  File "/home/ann/env/lib/site-packages/zorb/patch.py", line 3, in apply
ImportError: cannot import name 'LlamaFlashAttention2' from '{LLAMA}' (/home/ann/env/x.py)
"""


def stock(index):
    for version, code in {"1.0": FLASH + GATE, "1.1": "\n#" * 9 + FLASH + GATE, "2.0": GATE}.items():
        save(index, "zorb-kernels", version, code, "zorb")
    save(index, "quill", "0.3", GATE + BATCHES, "quill", declares=">=4.46,<5")


def save(index, name, version, code, folder, declares="", owner="acme", path=None):
    scan = package(index, code, name=name, version=version, declares=declares).scan
    scan = replace(scan, patches=tuple(replace(each, path=path or each.path) for each in scan.patches))
    assert not save_scan(
        f"{owner}/{name}", replace(scan, source=replace(scan.source, packages=(folder,)))
    ).held
