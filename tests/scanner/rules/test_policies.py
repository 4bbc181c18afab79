from tests.scanner.snippets import linked


def test_methods_and_sub_modules_are_recorded(scan):
    code = """
        from other import Rule, Child
        def split(self, x): pass
        class Split(torch.nn.Module): pass
        def rules():
            return {LlamaMLP: Rule(methods={"forward": split}, children=[Child("up_proj", Split)])}
    """
    result = scan(code)
    assert list(map(linked, result.patches)) == ["6 ?LlamaMLP.up_proj llama", "6 L.LlamaMLP.forward llama"]
    assert result.unread == ()


def test_a_swapped_sub_module_of_a_known_class_has_that_target(links):
    code = """
        from other import Rule, Child
        class Fused(torch.nn.Module): pass
        RULES = {ml.LlamaDecoderLayer: Rule(children=[Child("input_layernorm", Fused)])}
    """
    assert links(code) == ["4 L.LlamaRMSNorm llama"]


def test_a_class_may_be_named_in_a_string(links):
    code = """
        from other import Rule
        def split(self, x): pass
        RULES = {
            "LlamaMLP": Rule({"forward": split}),
            "InternLM2MLP": Rule({"forward": split}),
            "Gadget": Rule({"forward": split}),
        }
    """
    assert links(code) == ["5 L.LlamaMLP.forward llama", "6 ?InternLM2MLP.forward internlm2"]


def test_an_unknown_class_takes_the_family_that_its_policy_is_chosen_for(links):
    code = """
        from other import Rule, Child
        class Split(torch.nn.Module): pass
        class Sharding:
            def rules(self, policy):
                self.seen.add(importlib.import_module)
                policy = {}
                policy["GLMBlock"] = Rule(children=[Child("mlp.dense", Split)])
        POLICIES = {"transformers_modules.modeling_chatglm.ChatGLMModel": "Sharding"}
    """
    assert links(code) == ["8 ?GLMBlock.mlp.dense chatglm"]


def test_a_rule_may_hold_its_class_in_a_trigger(links):
    code = """
        from other import Rule, Trigger
        def fast(self, x): pass
        RULES = [Rule("norm", trigger=Trigger(check=LlamaMLP), forward=fast)]
    """
    assert links(code) == ["4 L.LlamaMLP.forward llama"]


def test_a_child_that_is_no_module_is_no_swap(links):
    assert links("class Note: pass\nRULES = {LlamaMLP: other.Rule([other.Child('up_proj', Note)])}") == []


def test_settings_by_class_are_no_policy(scan):
    result = scan("LIMITS = {LlamaMLP: {'forward': 3, 'label': 'mlp'}}")
    assert (result.patches, result.unread) == ((), ())


def test_a_call_does_not_borrow_the_methods_of_other_classes(found):
    code = """
        from other import Rule, extend
        def split(self, x): pass
        rules = {LlamaMLP: Rule({"forward": split})}
        extend(rules, LlamaModel)
    """
    assert found(code) == ["4 L.LlamaMLP.forward instance"]
