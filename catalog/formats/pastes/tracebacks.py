"""The names in error messages, and the frames of tracebacks, wherever in the text they stand."""

import builtins
import re
from collections.abc import Collection, Iterator

from catalog.formats.pastes.facts import UNPACKING, ParsedError, Symptom, TracebackFrame

_WORD = r"[A-Za-z_]\w{0,99}"
_DOTTED = rf"{_WORD}(?:\.{_WORD}){{0,12}}"
_QUOTE = r"""\\?['"`]?"""
_OWNER = rf"{_QUOTE}(?P<owner>{_DOTTED}){_QUOTE}"
_NAME = rf"{_QUOTE}(?P<name>{_DOTTED}){_QUOTE}"
_CALL = rf"(?<![\w.])(?P<name>{_WORD}(?:\.(?:{_WORD}|<locals>)){{0,12}})\(\)"
_PARAMETER = rf"{_QUOTE}(?P<parameter>{_WORD})"
# As mock.patch and pytest word it.
_LACKS = "(?:does not have the|has no)"

_MESSAGES = [
    (Symptom.MISSING, rf"[Cc]annot import name {_NAME} from (?:partially initialized module )?{_OWNER}"),
    (Symptom.MISSING, rf"(?:module|type object) {_OWNER} has no attribute {_NAME}"),
    (Symptom.MISSING, rf"(?<![\w.]){_OWNER} object has no attribute {_NAME}"),
    (Symptom.MISSING, rf"<(?:module|class) {_OWNER}[^<>]{{0,500}}> {_LACKS} attribute {_NAME}"),
    (Symptom.MISSING, rf"(?:No module named|Could not import module) {_NAME}"),
    (Symptom.MISSING, rf"name {_NAME} is not defined"),
    (Symptom.KEYWORD, rf"{_CALL} got an unexpected keyword argument {_PARAMETER}"),
    (Symptom.POSITIONS, rf"{_CALL} (?:takes [\w ]{{1,20}} positional argument|got multiple values for)"),
    (Symptom.REQUIRED, rf"{_CALL} missing \d{{1,3}} required [\w-]{{1,12}} arguments?: {_PARAMETER}"),
]
_COMPILED = [(symptom, re.compile(pattern, re.ASCII)) for symptom, pattern in _MESSAGES]
_RAISED = re.compile(r"(?:^|(?<=[\s.]))([A-Z]\w{0,60}(?:Error|Exception))(?::|$)|^Traceback \(most recent")
_UNPACKING = re.compile(r"(?:too many|not enough) values to unpack|cannot unpack non-iterable")
_ERROR_WORDS = re.compile(r"import|attribute|module|defined|argument")
_PATH = r"(?P<path>(?<![\w./\\-])[\w./\\-]{1,500}\.py)"
# In a log of JSON, the line breaks and the quotes are escaped.
_FRAME_BREAK = re.compile(r"\n|\\n(?= )")
_FRAMES = [
    re.compile(r'File \\?"(?P<path>[^"\n]{1,500}\.py)\\?", line (?P<line>\d{1,7})'),
    # IPython, rich and pytest
    re.compile(rf"{_PATH}:(?P<line>\d{{1,7}})"),
    # Colab gives no line, and its paths are copied as links.
    re.compile(rf"{_PATH}(?:\]\([^()\s]{{1,200}}\))? in [\w<]"),
]
_LONGEST_FRAME = 1000
# rich breaks a path that is wider than its box.
_BROKEN_PATH = re.compile(r"(?<=\S) │\n│ (?=\S)")


def read_errors(lines: list[str]) -> Iterator[ParsedError]:
    """Yield the error messages that name something missing, or a call that did not fit."""
    # A narrow terminal or a mail program may have broken a message over lines.
    near = (
        " ".join(lines[max(at - 1, 0) : at + 2]) for at, line in enumerate(lines) if _ERROR_WORDS.search(line)
    )
    for passage in dict.fromkeys(near):
        text = " ".join(passage.split())
        for symptom, pattern in _COMPILED:
            for found in pattern.finditer(text):
                parts = found.groupdict()
                name = ".".join(filter(None, (parts.get("owner"), parts["name"])))
                yield ParsedError(symptom, name.replace(".<locals>", ""), parts.get("parameter", ""))


def read_exception(lines: list[str]) -> str:
    """Return the first exception that was raised, since launchers add their own after it."""
    if any(map(_UNPACKING.search, lines)):
        return UNPACKING
    names = [found[1] or "" for line in lines if (found := _RAISED.search(line[:_LONGEST_FRAME]))]
    return next(filter(is_exception, names), "Exception" if names else "")


def is_exception(name: str) -> bool:
    """Whether a name is that of a built-in exception, or is `UNPACKING`."""
    return name == UNPACKING or (name.endswith(("Error", "Exception")) and hasattr(builtins, name))


def read_frames(lines: list[str]) -> Iterator[TracebackFrame]:
    """Yield the frames of tracebacks as Python, IPython, rich and pytest print them."""
    for line in _FRAME_BREAK.split(_BROKEN_PATH.sub("", "\n".join(lines))):
        if ".py" in line and len(line) <= _LONGEST_FRAME and (frame := _frame(line)):
            yield frame


def _frame(line: str) -> TracebackFrame | None:
    for pattern in _FRAMES:
        if found := pattern.search(line):
            number = found.groupdict().get("line")
            return TracebackFrame(re.sub(r"\\+", "/", found["path"]), int(number) if number else None)
    return None


def read_names(lines: list[str], libraries: Collection[str]) -> Iterator[ParsedError]:
    """Yield the upstream names in text without an error: dotted paths, and what looks like a class."""
    paths = [rf"{re.escape(library)}\.(?!__version__|py\b){_DOTTED}" for library in libraries]
    classes = rf"[A-Z][a-z0-9_]{{1,40}}[A-Z]\w{{2,80}}(?:\.{_WORD})?|[A-Z]\w{{2,80}}\.{_WORD}"
    pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join([*paths, classes])})", re.ASCII)
    for line in lines:
        yield from (ParsedError(Symptom.NAMED, name) for name in pattern.findall(line))
