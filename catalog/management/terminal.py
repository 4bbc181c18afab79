"""Output in which a file's or a server's text cannot steer the terminal."""

import re
from collections.abc import Iterable
from typing import Any

from django.core.management.base import OutputWrapper
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

# All control characters but tab and line feed, and those that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Return the text with its control characters spelt as Python's escapes."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class TextOutput(OutputWrapper):
    """A command's stream, for text that people read."""

    def __init__(self, stream: OutputWrapper) -> None:
        super().__init__(stream._out)  # type: ignore[arg-type]
        self.style_func = stream.style_func

    def write(self, msg: str = "", *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        super().write(visible(msg), *args, **kwargs)


class TextConsole(Console):
    """A rich console that escapes control characters."""

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=visible(segment.text))

    def on_broken_pipe(self) -> None:
        """Raise, where rich would exit with 1, which means that an audit found an error."""
        raise BrokenPipeError
