"""The closed sets of words that code, pages and JSON share."""

from enum import StrEnum

MODEL_LIBRARIES = (
    "transformers",
    "peft",
    "trl",
    "accelerate",
    "torch",
    "vllm",
    "sglang",
    "megatron",
    "diffusers",
)

VLLM, TENSORRT_LLM = "vllm", "tensorrt-llm"
# The registries of architectures whose own files `load` recognises, with their titles.
KNOWN_REGISTRIES = {VLLM: "vLLM", TENSORRT_LLM: "TensorRT-LLM"}
# The libraries that have model implementations of their own, with their titles.
SERVING_ENGINES = {VLLM: "vLLM", "sglang": "sglang"}


class Role(StrEnum):
    """What a write is for. Only `patch` changes another project's behaviour."""

    PATCH = "patch"
    RESTORE = "restore"
    BOOKKEEPING = "bookkeeping"
    OWN = "own"
    INERT = "inert"


class Scope(StrEnum):
    """Whether a patch changes a module or class for the whole process, or one model object."""

    PROCESS = "process"
    INSTANCE = "instance"


class Component(StrEnum):
    """The part of a model that a target belongs to."""

    ATTENTION = "attention"
    MLP = "mlp"
    EXPERTS = "experts"
    NORM = "norm"
    ROPE = "rope"
    LOSS = "loss"
    LAYER = "layer"
    MODEL = "model"
    LOADING = "loading"
    TRAINER = "trainer"
    OTHER = "other"


class Location(StrEnum):
    """Where a family's code lives."""

    TRANSFORMERS = "transformers"
    HUB = "hub"
    ENGINE = "engine"  # only in a serving engine


class Purpose(StrEnum):
    """What a feature is for."""

    SPEED = "speed"
    MEMORY = "memory"
    PARALLELISM = "parallelism"
    HARDWARE = "hardware"
    QUANTIZATION = "quantization"
    EXPORT = "export"
    COMPATIBILITY = "compatibility"  # it bridges versions
    FIX = "fix"  # it corrects an upstream bug
    CAPABILITY = "capability"
    DIAGNOSTICS = "diagnostics"


class Hardware(StrEnum):
    """The only kind of device on which something applies."""

    NPU = "npu"
    HPU = "hpu"
    XPU = "xpu"
    TPU = "tpu"
    NEURON = "neuron"
    MPS = "mps"
    ROCM = "rocm"
    CPU = "cpu"


class Trigger(StrEnum):
    """What makes a patch apply."""

    IMPORT = "import"
    AUTOMATIC = "automatic"  # the project's ordinary path, with no option
    OPTION = "option"
    CALL = "call"  # the user calls a function or enters a context
    UNUSED = "unused"  # nothing in the package reaches it


class Area(StrEnum):
    """A part of a repository that is not the package itself."""

    EXAMPLES = "examples"
    SCRIPTS = "scripts"
    APP = "app"


class OptionKind(StrEnum):
    """How a user sets an option."""

    ARGUMENT = "argument"  # of a public function
    SETTING = "setting"  # a key of a config, or a flag
    ENVIRONMENT = "environment"


class Evidence(StrEnum):
    """Whether a patch was read from source, or is only in an imported list."""

    LISTED = "listed"
    SCANNED = "scanned"


class State(StrEnum):
    """Whether the newest scan that could hold a patch's file still found it."""

    CURRENT = "current"
    REMOVED = "removed"


class Upstream(StrEnum):
    """A target's status in the newest indexed release of its library."""

    PRESENT = "present"
    REMOVED = "removed"
    NEVER = "never"
    UNKNOWN = "unknown"


class SnapshotKind(StrEnum):
    """What a snapshot was read from."""

    LIST = "list"
    COMMIT = "commit"
    WHEEL = "wheel"
    SDIST = "sdist"
    FOLDER = "folder"
    FILE = "file"


RELEASE_KINDS = (SnapshotKind.WHEEL, SnapshotKind.SDIST)


class Subject(StrEnum):
    """What a curator can override."""

    PATCH = "patch"
    ARCHITECTURE = "architecture"
    REPOSITORY = "repository"
    FAMILY = "family"
    FEATURE = "feature"


class Origin(StrEnum):
    """Who made an override. A local one beats a shipped one."""

    SHIPPED = "shipped"
    LOCAL = "local"


class ChangeKind(StrEnum):
    """What a snapshot showed of a patch."""

    APPEARED = "appeared"
    WENT = "went"
    FOUND = "found"  # by a first scan or a list, so nobody knows since when it is there
