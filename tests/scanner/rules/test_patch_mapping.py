IMPORT = "from transformers.monkey_patching import register_patch_mapping\n"


def test_a_bare_class_name_is_placed_by_the_index(found):
    assert found(IMPORT + "register_patch_mapping({\n'LlamaMLP': Fast})") == ["4 L.LlamaMLP"]


def test_a_pattern_stays_unresolved(found):
    assert found(IMPORT + "register_patch_mapping(mapping={'.*MLP': Fast})") == ["3 ?register_patch_mapping"]


def test_another_function_of_that_name_is_no_patch(found):
    assert found("from other import register_patch_mapping\nregister_patch_mapping({'LlamaMLP': Fast})") == []
