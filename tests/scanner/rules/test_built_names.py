def swapping(name):
    return f"""
        import acme.fix as here
        class FastLlamaMLP(LlamaMLP): pass
        class FastGadget: pass
        def fix(part):
            part.__class__ = getattr(here, {name})
    """


def test_each_class_that_the_name_can_spell_replaces_its_original(links):
    assert links(swapping('f"Fast{type(part).__name__}"')) == ["3 L.LlamaMLP llama"]


def test_a_name_that_spells_none_stays_unresolved(links):
    assert links(swapping('f"Slow{type(part).__name__}"')) == ["6 ?part.__class__"]
