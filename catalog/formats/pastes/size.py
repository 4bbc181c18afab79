"""The limit on the size of a paste to the site."""

from catalog.domain import limits
from catalog.domain.errors import InputError


class PasteTooLarge(InputError):
    """A paste is over the limit. The message says what to send instead."""

    def __init__(self) -> None:
        super().__init__(
            f"A paste may hold up to {limits.PASTE_BYTES // 10**6} MB, and this one is larger. "
            "Send the output of pip freeze or the end of the traceback, or run patchatlas audit on the file."
        )


def check_text(text: str) -> None:
    """Refuse a text that is over the limit."""
    if len(text.encode(errors="replace")) > limits.PASTE_BYTES:
        raise PasteTooLarge


def check_request(content_length: str | None) -> None:
    """Refuse a request that is over the limit. Call it before Django reads the body and writes it to disk."""
    if is_too_large(content_length):
        raise PasteTooLarge


def is_too_large(content_length: str | None) -> bool:
    """Whether a request's `Content-Length` is over the limit."""
    length = content_length or "0"
    return length.isdecimal() and (len(length) > 18 or int(length) > limits.PASTE_REQUEST_BYTES)
