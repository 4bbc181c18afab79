from tests.scanner.snippets import brief


def test_methods_are_recorded_and_sub_modules_are_counted(scan):
    code = """
        from other import Rule, Child
        def split(self, x): pass
        class Split: pass
        def rules():
            return {LlamaMLP: Rule(methods={"forward": split}, children=[Child("up_proj", Split)])}
    """
    result = scan(code)
    assert list(map(brief, result.patches)) == ["6 L.LlamaMLP.forward instance"]
    assert [(site.line, site.kind) for site in result.unread] == [(6, "policy")]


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
