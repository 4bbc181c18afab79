import pytest


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("ml.LlamaMLP = Fast", "L.LlamaMLP"),
        ("LlamaMLP.forward = fast", "L.LlamaMLP.forward"),
        ("LlamaMLP.forward: object = fast", "L.LlamaMLP.forward"),
        ("transformers.Trainer.log = fast", "transformers.trainer.Trainer.log"),
        ("transformers.AutoModel = Fast", "transformers.AutoModel"),
        ("ml.nn.LayerNorm = Fast", "torch.nn.LayerNorm"),
        ("torch.distributed.barrier = fast", "torch.distributed.barrier"),
        ("import vllm.lora as v; v.Manager.load = fast", "vllm.lora.Manager.load"),
        ("LlamaModel._no_split_modules += ['Block']", "L.LlamaModel._no_split_modules"),
        ("size, LlamaMLP.forward = 1, fast", "L.LlamaMLP.forward"),
        ("vars(ml).update(rotate_half=fast)", "L.rotate_half"),
        ("del LlamaMLP.forward", "L.LlamaMLP.forward"),
        ("vars(ml)['rotate_half'] = fast", "L.rotate_half"),
        ("ml.__dict__['rotate_half'] = fast", "L.rotate_half"),
        ("torch.backends.cuda.sdp_kernel = lambda: None", "torch.backends.cuda.sdp_kernel"),
    ],
)
def test_a_write_to_a_library_is_a_patch(found, code, target):
    assert found(code) == [f"2 {target}"]


@pytest.mark.parametrize(
    "code",
    [
        '"""LlamaMLP.forward = fast"""',
        "# LlamaMLP.forward = fast",
        "torch.backends.cudnn.benchmark = True",
        "torch.utils.deterministic.fill_uninitialized_memory = False",
        "torch._dynamo.config.cache_size_limit = 64",
        "torch._inductor.config.triton.cudagraphs = False",
        "import numpy; numpy.dot = fast",
        "class LlamaMLP: pass\nLlamaMLP.forward = fast",
        "class Mine(LlamaMLP): pass\nMine.forward = fast",
        "def fix(): pass\nfix.applied = True",
        "config = transformers.AutoConfig.from_pretrained('x'); config.use_cache = False",
        "from types import SimpleNamespace\nLlamaModel = SimpleNamespace()\nLlamaModel.forward = fast",
        "def f(ml): ml.width = 3",
        "if False:\n    LlamaMLP.forward = fast",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    LlamaMLP.forward = fast",
        "class A:\n    def f(self): type(self).forward = fast",
    ],
)
def test_look_alikes_are_left_out(found, code):
    assert found(code) == []


def test_a_chained_assignment_patches_each_target(found):
    assert found("LlamaMLP.forward = LlamaModel.forward = fast") == [
        "2 L.LlamaMLP.forward",
        "2 L.LlamaModel.forward",
    ]


def test_the_spelling_and_the_import_path_are_kept(scan):
    (patch,) = scan("from transformers import LlamaForCausalLM as Lm\nLm.forward = fast").patches
    assert (patch.written, patch.import_path) == ("Lm.forward", "transformers.LlamaForCausalLM.forward")
    assert (patch.library, patch.family, patch.component) == ("transformers", "llama", "model")


def test_torch_reached_through_shared_code_takes_the_family_around_it(scan):
    code = """
        def speed_up():
            from transformers.loss.loss_utils import nn
            ml.LlamaMLP = Fast
            nn.functional.cross_entropy = fast
    """
    last = scan(code).patches[-1]
    assert (last.target, last.family) == ("torch.nn.functional.cross_entropy", "llama")


def test_the_libraries_are_a_setting(scan_files):
    files = {"a.py": "import numpy, torch\nnumpy.dot = f\ntorch.cat = f"}
    assert [patch.target for patch in scan_files(files, libraries=["numpy"]).patches] == ["numpy.dot"]
