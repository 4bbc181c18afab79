import pytest

ATTENTION = "transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS"
IMPORT = "from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS as table\n"
AUTO = "transformers.models.auto"


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("table['sdpa'] = ring", f"{ATTENTION}[sdpa]"),
        ("table.register('moon', ring)", f"{ATTENTION}[moon]"),
        ("table._global_mapping['sdpa'] = ring", f"{ATTENTION}[sdpa]"),
        ("table.update({'sdpa': ring})", f"{ATTENTION}[sdpa]"),
        ("table.update(sdpa=ring)", f"{ATTENTION}[sdpa]"),
        ("transformers.AttentionInterface.register('moon', ring)", f"{ATTENTION}[moon]"),
        ("for key, old in table.items(): table[key] = wrap(old)", f"{ATTENTION}[*]"),
        ("ml.ACT2FN['silu'] = Fast", "transformers.activations.ACT2FN[silu]"),
        ("transformers.trainer.DEFAULT_CALLBACKS.append(Mine)", "transformers.trainer.DEFAULT_CALLBACKS"),
        (
            "transformers.AutoConfig.register('llama', Mine, exist_ok=True)",
            f"{AUTO}.configuration_auto.CONFIG_MAPPING[llama]",
        ),
        (
            "transformers.AutoModelForCausalLM.register(transformers.LlamaConfig, Mine, exist_ok=True)",
            f"{AUTO}.modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING[LlamaConfig]",
        ),
    ],
)
def test_a_change_to_a_registry_is_a_patch(found, code, target):
    assert found(IMPORT + code) == [f"3 {target}"]


@pytest.mark.parametrize(
    "code",
    [
        "attend = table['sdpa']",
        "mine = dict(table); mine['sdpa'] = ring",
        "mine = table.copy(); mine['sdpa'] = ring",
        "transformers.AutoConfig.register('acme', Mine)",
        "class MyConfig: pass\ntransformers.AutoModel.register(MyConfig, Mine, exist_ok=True)",
        "transformers.pytorch_utils.ALL_LAYERNORM_LAYERS.append(MyNorm)",
        "torch.fx.wrap('rotate')",
        "weights = torch.zeros(3); weights[0] = 1",
    ],
)
def test_look_alikes_are_left_out(found, code):
    assert found(IMPORT + code) == []


def test_a_key_may_come_from_a_caller_through_a_closure(found):
    code = """
        def on_load(key):
            def install(model):
                from transformers.loss.loss_utils import LOSS_MAPPING
                LOSS_MAPPING[key] = fast
            return install
        hook = on_load("acme")
    """
    assert found(code) == ["7 transformers.loss.loss_utils.LOSS_MAPPING[acme]"]


def test_a_class_s_own_list_or_dict_is_a_registry(found):
    code = """
        ml.LlamaForCausalLM._tied_weights_keys.append("head")
        ml.LlamaForCausalLM._tp_plan.update({"head": "rowwise"})
        ml.LlamaForCausalLM._tp_plan.get("head")
        LlamaMLP.forward.update({"head": "rowwise"})
    """
    assert found(code) == ["2 L.LlamaForCausalLM._tied_weights_keys", "3 L.LlamaForCausalLM._tp_plan[head]"]


def test_putting_a_registry_s_saved_content_back_is_a_restore(found):
    code = """
        from transformers.activations import ACT2FN
        def build(make):
            saved = dict(ACT2FN)
            try:
                make()
            finally:
                ACT2FN.clear()
                ACT2FN.update(saved)
        ACT2FN.clear()
    """
    table = "transformers.activations.ACT2FN"
    assert found(code) == [f"8 {table}[*] restore", f"9 {table}[*] restore", f"10 {table}"]
