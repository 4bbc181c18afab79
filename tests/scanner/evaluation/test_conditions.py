import pytest

from tests.scanner.snippets import PRELUDE, texts

START = """import inspect, os
from importlib.metadata import version
from packaging.version import Version, parse
NOW = parse(transformers.__version__)
def in_range(low=None, high=None):
    above = below = True
    if low is not None:
        above = Version(low) <= Version(version("transformers"))
    if high is not None:
        below = NOW < Version(high)
    return above and below
"""


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("NOW >= parse('4.50')", ["transformers >= 4.50"]),
        ("parse('4.50') > NOW", ["transformers < 4.50"]),
        ("not NOW < Version('5.0.0')", ["transformers >= 5.0.0"]),
        ("NOW.major == 4", ["transformers >= 4", "transformers < 5"]),
        ("(NOW.major, NOW.minor) <= (4, 49)", ["transformers < 4.50"]),
        ("tuple(map(int, transformers.__version__.split('.')[:2])) >= (4, 52)", ["transformers >= 4.52"]),
        ("int(transformers.__version__.split('.')[0]) > 4", ["transformers >= 5"]),
        ("transformers.__version__.startswith('4.')", ["transformers >= 4", "transformers < 5"]),
        ("in_range(low='4.52')", ["transformers >= 4.52"]),
        ("in_range('4.52', '5')", ["transformers >= 4.52", "transformers < 5"]),
        ("is_transformers_version('<', '4.45')", ["transformers < 4.45"]),
        ("is_torch_greater_or_equal('2.6')", ["torch >= 2.6"]),
        ("model.transformers_version >= parse('4.53')", ["transformers >= 4.53"]),
        ("getattr(ml, 'spin', None) is cfg.spin", ["modeling_llama.spin exists"]),
        ("hasattr(ml, 'LlamaMLP')", ["modeling_llama.LlamaMLP exists"]),
        ("getattr(ml, 'Spinner', None) is None", ["modeling_llama.Spinner is absent"]),
        ("'x' in inspect.signature(LlamaMLP.forward).parameters", ["LlamaMLP.forward takes x"]),
        ("fused", ["fused is on"]),
        ("cfg.fused and not fused", ["cfg.fused is on", "fused is off"]),
        ("os.environ.get('ACME_FAST', '0') == '1'", ["$ACME_FAST == 1"]),
        ("model.config.model_type in ('llama', 'gemma3_text')", ["the model is gemma3 or llama"]),
        ("isinstance(model, LlamaModel)", ["the model is llama"]),
        ("not getattr(LlamaMLP, '_is_patched', False)", []),
        ("moon_is_full()", ["another test"]),
    ],
)
def test_a_test_becomes_facts(scan, test, expected):
    code = f"{START}def fix(model, cfg, fused=True):\n    if {test}:\n        LlamaMLP.forward = fast"
    assert [texts(patch) for patch in scan(code).patches] == [expected]


@pytest.mark.parametrize("leave", ["return", "raise RuntimeError"])
def test_an_early_exit_guards_what_follows(scan, leave):
    code = f"{START}def fix():\n    if NOW < parse('5'):\n        {leave}\n    LlamaMLP.forward = fast"
    assert texts(scan(code).patches[0]) == ["transformers >= 5"]


def test_branches_that_meet_again_leave_no_condition(scan):
    code = f"""{START}def fix(fused):
    if NOW < parse('4'): a = 1
    elif NOW < parse('5'): a = 2
    elif fused: a = 3
    LlamaMLP.forward = fast"""
    assert texts(scan(code).patches[0]) == []


@pytest.mark.parametrize(
    ("handler", "outcome"),
    [("pass", "swallowed"), ("raise", "raised again"), ("Trainer = None", "a fallback is used")],
)
def test_a_try_says_what_its_handler_does(scan, handler, outcome):
    result = scan(f"try:\n    from transformers import Trainer\nexcept ImportError:\n    {handler}")
    assert texts(result.imports[-1]) == [f"ImportError is caught and {outcome}"]


def test_a_fallback_import_carries_its_condition_to_the_patch(scan):
    code = """
        try:
            from transformers import Trainer as Thing
        except ImportError:
            Thing = LlamaMLP
        Thing.forward = fast
    """
    assert [texts(patch) for patch in scan(code).patches] == [
        ["transformers.Trainer could not be had"],
        ["transformers.Trainer exists"],
    ]


def test_a_helpers_own_guards_apply_to_the_real_target(scan):
    code = """
        import inspect
        def fits(old, new):
            if len(inspect.signature(old).parameters) != len(inspect.signature(new).parameters):
                return False, "differs"
            return True, ""
        def graft(owner, name, new):
            if not hasattr(owner, name):
                return
            good, why = fits(getattr(owner, name), new)
            if good:
                setattr(owner, name, new)
        graft(LlamaMLP, "forward", fast)
        graft(LlamaModel, "forward", fast)
    """
    assert [texts(patch) for patch in scan(code).patches] == [
        [f"{name}.forward exists", f"a check of {name}.forward passes"] for name in ("LlamaMLP", "LlamaModel")
    ]


def test_conditions_at_call_sites_and_imports_are_outer(scan_files):
    files = {
        "acme/fix.py": PRELUDE + "ml.LlamaRMSNorm = Slim\ndef apply():\n    LlamaMLP.forward = fast",
        "acme/train.py": """
            def train(cfg):
                if cfg.fused:
                    try:
                        from acme.fix import apply
                    except ImportError:
                        return
                    apply()
        """,
    }
    on_import, on_call = scan_files(files).patches
    assert texts(on_import) == ["^cfg.fused is on", "^ImportError is caught and swallowed"]
    assert texts(on_call) == ["^cfg.fused is on"]


def test_one_unconditional_caller_removes_the_outer_conditions(scan):
    code = "def apply(): LlamaMLP.forward = fast\ndef a(fused):\n    if fused: apply()\ndef b(): apply()"
    assert texts(scan(code).patches[0]) == []


def test_a_dispatch_table_gives_the_family(scan):
    code = """
        def for_llama(): torch.cat = fast
        def for_gemma(): pass
        FIXES = {"llama": for_llama, "gemma": for_gemma}
        def apply(model_type): FIXES[model_type]()
    """
    (patch,) = scan(code).patches
    assert (texts(patch), patch.family) == (["^the model is llama"], "llama")


def test_a_name_bound_before_the_try_is_a_fallback(scan):
    result = scan("Cache = None\ntry:\n    from transformers import Cache\nexcept ImportError:\n    pass")
    assert texts(result.imports[-1]) == ["ImportError is caught and a fallback is used"]


def test_a_probe_of_the_target_is_kept_where_its_test_is_vague(scan):
    code = (
        "def fix():\n    if getattr(ml, 'rotate_half', 0) is None or stale():\n        ml.rotate_half = fast"
    )
    assert texts(scan(code).patches[0])[-1] == "modeling_llama.rotate_half exists or another test"


def test_a_top_level_import_under_any_test_is_conditional(scan):
    result = scan("if isinstance(backend, Old):\n    from transformers import Cache")
    assert texts(result.imports[-1]) == ["another test"]


def test_the_version_of_any_distribution_is_a_condition(scan):
    code = """
    import importlib.metadata
    from packaging.version import parse
    HUB = "N/A"
    AVAILABLE = importlib.util.find_spec("hub") is not None
    if AVAILABLE:
        try:
            HUB = importlib.metadata.version("hub")
        except importlib.metadata.PackageNotFoundError:
            AVAILABLE = False
    def is_hub(operation, wanted):
        if not AVAILABLE:
            return False
        return compare(parse(HUB), operation, wanted)
    if not is_hub(">=", "1.2"):
        LlamaMLP.forward = fast
    """
    assert texts(scan(code).patches[0]) == ["hub < 1.2"]


def test_a_script_s_call_is_no_condition_of_the_function(scan):
    code = """
    def fix():
        LlamaMLP.forward = fast
    if __name__ == "__main__":
        fix()
    """
    assert texts(scan(code).patches[0]) == []
