import subprocess
import sys
from pathlib import Path

import pytest

from catalog import public
from tests.factories import save, scanned, wheel
from tests.released.functions import offered_members

PATCHING = """
import transformers
from transformers.models.llama import modeling_llama

def apply(fast=True):
    if fast:
        modeling_llama.LlamaMLP = FastMLP
"""


def test_a_scan_gives_the_patches_and_what_was_not_read(db, tmp_path):
    (tmp_path / "kernels.py").write_text(PATCHING)
    (tmp_path / "broken.py").write_text("import transformers\ntransformers.x = (")
    result = public.scan(tmp_path)

    [patch] = result.patches
    assert (patch.path, patch.line, patch.families) == ("kernels.py", 7, ("llama",))
    assert patch.target == "transformers.models.llama.modeling_llama.LlamaMLP"
    assert [each.kind for each in patch.conditions] == ["option"]
    assert [each.path for each in result.skipped] == ["broken.py"]


def test_an_audit_gives_the_errors_and_a_way_out(sample):
    save(wheel("1.0", scanned("LlamaFlashAttention2.forward")))
    result = public.audit("kernels==1.0\ntransformers==4.48.0")

    assert [(each.kind, each.package) for each in result.errors] == [("missing-target", "kernels")]
    assert result.advice[0].command == "pip install transformers==4.47.1"
    assert public.audit("kernels==1.0\ntransformers==4.47.1").errors == ()


def test_errors_that_only_some_models_meet_ask_for_the_model(sample):
    save(wheel("1.0", scanned("LlamaFlashAttention2.forward", function="apply_to_llama")))
    stack, hint = "kernels==1.0\ntransformers==4.48.0", "Every error is in the patches for llama"

    assert hint in " ".join(public.audit(stack).remarks)
    assert hint not in " ".join(public.audit(stack, model="llama").remarks)


@pytest.mark.parametrize(
    ("name", "release", "exists"),
    [
        ("transformers.HybridCache", "4.57.6", True),
        ("transformers.HybridCache", "5.0.0", False),
        ("transformers.HybridCache", "1.0", None),
        ("transformers.HybridCache", "no version", None),
        ("numpy.array", None, None),
    ],
)
def test_a_name_is_present_absent_or_not_known(db, name, release, exists):
    assert public.look_up(name, release).exists is exists


def test_a_function_has_its_signature_in_the_newest_release(db, index):
    found = public.look_up("transformers.models.llama.modeling_llama.LlamaMLP.forward")
    assert (found.kind, found.signature) == ("function", "self, x")
    assert found.release == index.releases("transformers")[-1]


@pytest.mark.parametrize(
    ("kind", "filters"),
    [
        ("patches", {"family": ["llama", "t5"], "role": "patch"}),
        ("architectures", {"patched": True, "q": "llama"}),
        ("repositories", {}),
        ("files", {}),
        ("targets", {"library": "transformers"}),
    ],
)
def test_records_are_those_of_the_api(sample, client, kind, filters):
    found = public.records(kind, **filters)
    assert found
    assert found == client.get(f"/api/v1/{kind}/", filters).json()["results"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: public.records("models"), "There is no list 'models'"),
        (lambda: public.records("patches", famly="llama"), "famly: Unknown parameter"),
        (lambda: public.records("patches", role="boss"), "role: Unknown value 'boss'"),
        (lambda: public.audit("transformers==5.0.0", model="no-such-thing"), "no architecture or family"),
        (lambda: public.scan("/no/such/folder"), "/no/such/folder"),
    ],
)
def test_bad_input_names_its_cause(sample, call, cause):
    with pytest.raises(public.InputError, match=cause):
        call()


def test_a_program_needs_no_set_up_on_an_empty_home(empty_home):
    program = "from catalog import public; print(len(public.records('patches')))"
    environment = {key: value for key, value in empty_home.environment.items() if "DJANGO" not in key}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=empty_home.installation, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 0


def test_every_function_and_field_is_documented():
    page = (Path(__file__).parents[2] / "docs/python-api.md").read_text(encoding="utf-8")
    rows = {line.split("`")[1]: line for line in page.splitlines() if line.startswith("| `")}
    assert [name for name in public.__all__ if f"`{name}" not in page] == []
    assert [
        (owner, name) for owner, name in offered_members() if f"`{name}`" not in rows.get(owner, "")
    ] == []
