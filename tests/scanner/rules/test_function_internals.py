def test_swapping_code_changes_the_function_where_it_is_defined(found):
    code = "ml.create_causal_mask.__code__ = fast.__code__"
    assert found(code) == ["2 transformers.masking_utils.create_causal_mask"]


def test_changing_defaults_is_a_patch(found):
    assert found("ml.rotate_half.__defaults__ = (1,)") == ["2 L.rotate_half"]


def test_a_write_to_a_functions_globals_lands_in_its_module(found):
    assert found("LlamaMLP.forward.__globals__['rotate_half'] = fast") == ["2 L.rotate_half"]


def test_the_projects_own_function_may_take_upstreams_code(found):
    assert found("def mine(): pass\nmine.__code__ = ml.rotate_half.__code__") == []
