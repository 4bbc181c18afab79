import pytest


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("setattr(LlamaMLP, 'forward', fast)", ["2 L.LlamaMLP.forward"]),
        ("NAME = 'forward'\nsetattr(LlamaMLP, NAME, fast)", ["3 L.LlamaMLP.forward"]),
        ("part = 'MLP'\nsetattr(ml, f'Llama{part}', Fast)", ["3 L.LlamaMLP"]),
        ("delattr(LlamaMLP, 'forward')", ["2 L.LlamaMLP.forward"]),
        ("name = pick()\nsetattr(LlamaMLP, name, fast)", ["3 ?setattr(LlamaMLP, name)"]),
        ("def f(config): setattr(config, 'width', 3)", []),
        ("def f(args, given):\n    for key, value in given.items(): setattr(args, key, value)", []),
        ("def setattr(*args): pass\nsetattr(LlamaMLP, 'forward', fast)", []),
        ("setattr(LlamaMLP)", []),
    ],
)
def test_setattr_and_delattr(found, code, expected):
    assert found(code) == expected
