"""Links to GitHub's comparison of two releases of an upstream library."""

from hashlib import sha256

# Each library's repository, what its tags begin with, and the folder that holds its package.
_HOMES = {
    "accelerate": ("huggingface/accelerate", "v", "src/"),
    "diffusers": ("huggingface/diffusers", "v", "src/"),
    "megatron": ("NVIDIA/Megatron-LM", "core_v", ""),
    "peft": ("huggingface/peft", "v", "src/"),
    "sglang": ("sgl-project/sglang", "v", "python/"),
    "torch": ("pytorch/pytorch", "v", ""),
    "transformers": ("huggingface/transformers", "v", "src/"),
    "trl": ("huggingface/trl", "v", ""),
    "vllm": ("vllm-project/vllm", "v", ""),
}


def comparison_url(module: str, old: str, new: str) -> str | None:
    """Return the link to a module's part of the comparison. None for a library whose home is not known."""
    if (home := _HOMES.get(module.partition(".")[0])) is None:
        return None
    repository, tag, folder = home
    anchor = sha256(f"{folder}{module.replace('.', '/')}.py".encode()).hexdigest()
    return f"https://github.com/{repository}/compare/{tag}{old}...{tag}{new}#diff-{anchor}"
