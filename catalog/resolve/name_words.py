"""Split a model's name into its words, sizes and packaging."""

import re
from collections.abc import Iterable
from typing import NamedTuple


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that tell checkpoints of one series apart, and seldom their architectures.
VARIANTS = _word_set(
    "base cased chat hf inst instruct it large medium mini preview pt small thinking tiny uncased xl xxl"
)
# Makers' names, which some put before the model's and most leave out.
MAKERS = _word_set("ai21 alibaba c4ai facebook google ibm meta microsoft mistralai nvidia openai")
# Models are named with these too, but whoever types one alone seldom means the model.
ORDINARY_WORDS = _word_set(
    """
    align annealing atom bar beam bee bit bpo canary chinese command ctrl data deep dpo early efficient flash
    flex funnel git glyph gpt infinity intent intermediate intern japanese led llm long lora mega midtraining
    mit mtl mvp nat nft open param pix pp quirky radio rag realm reward ring rl rlvr rope seed sew sft step
    sus switch ui ul van video wav yarn
    """
)

_PACKAGING = re.compile(
    r"""(?<![a-z0-9])(?:
        aqlm|awq|bnb|dynamic|eetq|exl[23]|ggml|gguf|gptq|hqq|latest|mlx|onnx|qat|quantized|safetensors|ud|unsloth
        |(?:bf|fp|int|mxfp|nf|nvfp|f)(?:4|8|16|32)|\d+-?bits?|[\d.]+bpw|w\d+a\d+|i?q\d(?:_(?:[01klms]|x[sl]|xxs|nl))*
    )(?![a-z0-9])""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""(?P<size>
            (?:(?<![a-z0-9])[ae]|\d+x)?
            (?:(?<=[- ])\d_\d|\d+(?:\.\d+)?)  # `Qwen-1_8B` has a decimal point, and `llama3_8b` has none
            [bmt](?![a-z])
        )
        |(?P<word>[^\W\d_]+|\d+k(?![a-z])|\+$)
        |(?P<number>\d(?:[-_]\d(?![\d.a-z])|_\d(?=v)|p\d(?![\db]))|\d+(?:\.\d+)?)""",
    re.VERBOSE,
)
_SPARSE_SIZE = re.compile(r"a\d|\d+x")


class Word(NamedTuple):
    """One word or number of a model's name. `after_size` says that it follows a size such as `7B`."""

    # Letters, or the digits of a number: `25` for `2.5` and `2_5`, and `3` for `3.0`.
    text: str
    # Where it ends in the name.
    end: int
    after_size: bool

    @property
    def is_version(self) -> bool:
        """Whether it is a short number. Others are dates, resolutions or revisions: `2507`, `08`, `v0.2`."""
        return self.text.isdigit() and len(self.text) <= 2 and not self.text.startswith("0")

    @property
    def is_distinctive(self) -> bool:
        """Whether it may mark another model: `Vision` may, but not `Instruct`, `v0.2` or `32k`."""
        return len(self.text) > 1 and self.text.isalpha() and self.text not in VARIANTS


class NameWords(NamedTuple):
    """A model's name in lower case, split into its words and sizes."""

    text: str
    words: tuple[Word, ...]
    sizes: frozenset[str]
    # Whether it names a quantisation or a file format, neither of which is among the words.
    packaged: bool
    # What the spellings of one name share, whatever their case, spacing and packaging.
    key: str

    @property
    def sparse(self) -> bool:
        """Whether the name says that it is a mixture of experts: `MoE`, `A3B` or `8x7B`."""
        return any(word.text == "moe" for word in self.words) or any(map(_SPARSE_SIZE.match, self.sizes))


def split_name(name: str) -> NameWords:
    """Return the parts of a name. A maker's name at its start counts for the key, but is not a word."""
    plain, packagings = _PACKAGING.subn(lambda found: "-" * len(found[0]), name.lower())
    maker = re.split(r"[-_ ]", plain, maxsplit=1)[0]
    start = len(maker) if maker in MAKERS else 0
    words, sizes, key = [], set(), [plain[:start]]
    for token in _TOKEN.finditer(plain, start):
        if token.lastgroup == "size":
            size = token[0].replace("_", ".")
            sizes.add(size)
            # Set apart, or `gemma-2-7b` would be `gemma-27b`.
            key.append(f"({size})")
            continue
        is_number = token.lastgroup == "number"
        text = re.sub(r"\D0$|\D", "", token[0]) if is_number else token[0].replace("+", "plus")
        words.append(Word(text, token.end(), after_size=bool(sizes)))
        key.append(text)
    return NameWords(name.lower(), tuple(words), frozenset(sizes), bool(packagings), "".join(key))


def joined(words: Iterable[Word]) -> str:
    """Return the key of a series: `gptoss` for `gpt-oss`, `GPT OSS` and `gptoss`."""
    return "".join(word.text for word in words)
