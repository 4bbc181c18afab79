import pytest

from catalog.domain.condition_words import describe
from catalog.domain.conditions import UNKNOWN, Condition, Kind, any_of, negate

ROPE = Condition(Kind.OPTION, "rope")
ASCEND = Condition(Kind.HARDWARE, "npu")


def described(*conditions):
    return describe(each.to_json() for each in conditions)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (Condition(Kind.VERSION, "transformers", ">=", "4.52"), "transformers is 4.52 or newer"),
        (Condition(Kind.VERSION, "trl", "<", "1.0"), "trl is older than 1.0"),
        (
            negate(Condition(Kind.VERSION, "trl", ">=", "0.9", as_text=True)),
            'the version of trl, compared as text, sorts before "0.9"',
        ),
        (ROPE, "rope is on"),
        (negate(ROPE), "rope is off"),
        (Condition(Kind.OPTION, "cfg.size", ">", "1"), "cfg.size is above 1"),
        (Condition(Kind.OPTION, "cfg.mode", "!=", "None"), "cfg.mode is set"),
        (Condition(Kind.OPTION, "$FAST"), "the environment variable FAST is set"),
        (Condition(Kind.OPTION, "$FAST", "==", "1"), "the environment variable FAST is 1"),
        (Condition(Kind.OPTION, "__name__", "==", "__main__"), "the file is run as a script"),
        (ASCEND, "it runs on Ascend"),
        (negate(ASCEND), "it does not run on Ascend"),
        (Condition(Kind.EXISTS, "flash_attn"), "flash_attn is installed"),
        (negate(Condition(Kind.EXISTS, "transformers.utils.is_x")), "utils.is_x does not exist"),
        (Condition(Kind.FAMILY, names=("llama", "mistral")), "the model is llama or mistral"),
        (any_of([ROPE, ASCEND]), "rope is on or it runs on Ascend"),
        (Condition(Kind.TRY, value="swallow", names=("Exception",)), "if it fails, it is skipped"),
        (
            Condition(Kind.TRY, value="fallback", names=("ImportError",)),
            "if it fails with ImportError, a fallback is used",
        ),
    ],
)
def test_a_condition_is_said_in_plain_words(condition, words):
    assert described(condition) == ([words], 0)


def test_what_tells_a_reader_nothing_is_only_counted():
    vague = [UNKNOWN, Condition(Kind.CHECKED, "transformers.Trainer"), any_of([ROPE, UNKNOWN])]
    assert described(ROPE, *vague) == (["rope is on"], 3)


def test_two_paths_to_one_name_are_said_once():
    paths = [Condition(Kind.EXISTS, f"transformers.{folder}.utils.helper") for folder in ("old", "new")]
    assert described(any_of(paths)) == (["utils.helper exists"], 0)
    assert any_of(paths).text == "utils.helper exists"
