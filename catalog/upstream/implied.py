"""Names that no source line binds: the interpreter, a lazy loader or a class decorator puts them there."""

import re
from types import FunctionType, ModuleType

OF_MODULES = frozenset({*dir(ModuleType(""))} | {"__builtins__", "__cached__", "__dict__", "__file__"})
OF_LAZY_MODULES = frozenset(
    {"__all__", "_class_to_module", "_import_structure", "_modules", "_name", "_objects"}
)
OF_FUNCTIONS = frozenset(dir(FunctionType))
OF_DATACLASSES = frozenset({"__init__", "__dataclass_fields__", "__dataclass_params__", "__match_args__"})
# What `torch.nn.Module` gives each instance.
OF_TORCH_MODULES = frozenset(
    {"training", "_parameters", "_buffers", "_modules", "_non_persistent_buffers_set", "_forward_hooks"}
    | {"_forward_pre_hooks", "_backward_hooks", "_state_dict_hooks", "_load_state_dict_pre_hooks"}
    | {"_backward_pre_hooks", "_forward_hooks_always_called", "_forward_hooks_with_kwargs"}
    | {"_forward_pre_hooks_with_kwargs", "_is_full_backward_hook", "_load_state_dict_post_hooks"}
    | {"_state_dict_pre_hooks"}
)

# These depend on details that the index does not keep, so they are unknown rather than missing.
MAYBE_OF_MODULES = frozenset({"__annotations__", "__path__"})
MAYBE_OF_LAZY_MODULES = frozenset({"_explicit_import_shortcut", "_object_missing_backend"})
MAYBE_OF_CLASSES = frozenset({"__orig_bases__", "__parameters__", "__weakref__", "_abc_impl"})

# By class decorator: what it may add, depending on the release and on what else is installed.
MAYBE_ADDED = {
    "strict": ("validate", "__validators__", "__class_validators__"),
    "use_experts_implementation": ("_apply_gate",),
    "use_kernel_forward_from_hub": ("kernel_layer_name", "kernel_condition"),
}
# By class decorator: the attributes that it may give each instance.
MAYBE_SET = {
    "use_experts_implementation": re.compile(r"config|_?(has|is)_\w+"),
    "use_kernelized_func": re.compile(r"\w*kernel\w*|\w+_fn"),
}
# What transformers puts on any module from outside.
MAYBE_OF_INSTANCES = frozenset({"_is_hf_initialized", "_output_capturing_hooks_installed", "_hf_hook"})
# By class decorator: the methods that it wraps.
WRAPPED = {
    "strict": ("__init__", "__setattr__"),
    "use_experts_implementation": ("__init__", "forward"),
    "use_kernelized_func": ("__init__",),
}
