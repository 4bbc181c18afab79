import pytest


@pytest.mark.parametrize(
    ("code", "role"),
    [
        ("kept = LlamaMLP.forward\nLlamaMLP.forward = kept", "restore"),
        ("ml.LlamaMLP = LlamaMLP", "restore"),
        ("LlamaMLP.forward = LlamaMLP._orig_forward", "restore"),
        (
            "kept = LlamaModel.from_pretrained.__func__\nLlamaModel.from_pretrained = classmethod(kept)",
            "restore",
        ),
        ("def undo(original): LlamaMLP.forward = original", "restore"),
        ("original_mlp = ml.LlamaMLP\nml.LlamaAttention = original_mlp", "patch"),
        ("def original_forward(self): pass\nLlamaMLP.forward = original_forward", "patch"),
        ("LlamaMLP.forward = wrap(LlamaMLP.forward)", "patch"),
        ("LlamaMLP._orig_forward = LlamaMLP.forward", "bookkeeping"),
        ("LlamaMLP._is_patched = True", "bookkeeping"),
        ("LlamaMLP._acme_level = level", "bookkeeping"),
        ("LlamaMLP.forward.__doc__ = ''", "bookkeeping"),
        ("LlamaModel._supports_sdpa = False", "patch"),
        ("transformers.modeling_utils._init_weights = False", "patch"),
        ("def _spin(self): pass\nLlamaMLP._spin = _spin", "patch"),
    ],
)
def test_the_role_follows_from_where_the_value_came(scan, code, role):
    assert [patch.role for patch in scan(code).patches] == [role]


def test_an_original_kept_in_a_global_is_restored_later(scan):
    code = """
        _kept = None
        def turn_on():
            global _kept
            _kept = LlamaMLP.forward
            LlamaMLP.forward = fast
        def turn_off():
            if _kept is not None:
                LlamaMLP.forward = _kept
    """
    on, off = scan(code).patches
    assert (on.role, on.undone, on.temporary, on.reads_original, off.role) == (
        "patch",
        True,
        False,
        True,
        "restore",
    )


def test_an_original_kept_on_self_makes_a_temporary_patch(scan):
    code = """
        class Faster:
            def __enter__(self):
                self.kept = LlamaMLP.forward
                LlamaMLP.forward = fast
            def __exit__(self, *error):
                LlamaMLP.forward = self.kept
    """
    on, off = scan(code).patches
    assert (on.temporary, on.function, off.role) == (True, "Faster.__enter__", "restore")


def test_deleting_what_the_file_added_is_a_restore(found):
    code = "def on(): LlamaMLP.spin = fast\ndef off(): del LlamaMLP.spin"
    assert found(code) == ["2 L.LlamaMLP.spin", "3 L.LlamaMLP.spin restore"]


def test_a_plain_patch_is_neither_undone_nor_reading(scan):
    (patch,) = scan("LlamaMLP.forward = fast").patches
    assert (patch.undone, patch.temporary, patch.reads_original, patch.function) == (
        False,
        False,
        False,
        None,
    )


def test_a_wrapped_original_under_a_backup_name_is_bookkeeping(found):
    code = """
    def compiled(function):
        return lambda *args: function(*args)
    LlamaMLP._old_forward = compiled(LlamaMLP.forward)
    LlamaMLP._old_style = compiled(LlamaMLP.forward)
    LlamaMLP._forward = LlamaMLP.forward
    LlamaMLP._step = LlamaMLP.forward
    """
    assert found(code) == [
        "4 L.LlamaMLP._old_forward bookkeeping",
        "5 L.LlamaMLP._old_style",
        "6 L.LlamaMLP._forward bookkeeping",
        "7 L.LlamaMLP._step",
    ]


def test_taking_off_a_wrapper_is_a_restore_only_after_a_patch(found):
    code = """
    def fix():
        LlamaMLP.forward = timed(LlamaMLP.forward)
    def stop():
        LlamaMLP.forward = LlamaMLP.forward.__wrapped__
        LlamaModel.forward = LlamaModel.forward.__wrapped__
    """
    assert found(code) == ["3 L.LlamaMLP.forward", "5 L.LlamaMLP.forward restore", "6 L.LlamaModel.forward"]


def test_deleting_a_backup_is_bookkeeping(found):
    code = """
        def apply():
            LlamaMLP._forward = LlamaMLP.forward
        def tidy():
            del LlamaMLP._forward
            del LlamaMLP.forward
    """
    assert found(code) == [
        "3 L.LlamaMLP._forward bookkeeping",
        "5 L.LlamaMLP._forward bookkeeping",
        "6 L.LlamaMLP.forward",
    ]


@pytest.mark.parametrize(
    ("code", "role"),
    [
        ("from packaging.version import Version\nml.Version = Version", "bookkeeping"),
        ("def pick_dtype(): pass\nml.pick_dtype = pick_dtype", "bookkeeping"),
        ("def fast(): pass\nml._scaled_norm = fast", "bookkeeping"),
        ("def rotate_half(x): pass\nml.rotate_half = rotate_half", "patch"),
        ("class LlamaSdpaAttention: pass\nml.LlamaSdpaAttention = LlamaSdpaAttention", "patch"),
        ("class GemmaMLP: pass\nml.GemmaMLP = GemmaMLP", "patch"),
        ("def fast(): pass\nml.rotate_halve = fast", "patch"),
        ("def fix(name):\n    importlib.import_module(name)._append_only = True", "bookkeeping"),
        ("def warm_up(self): pass\nLlamaMLP.warm_up = warm_up", "patch"),
    ],
)
def test_a_helper_that_is_only_added_to_a_module_is_bookkeeping(scan, code, role):
    assert [patch.role for patch in scan(code).patches] == [role]
