"""Python source to a syntax tree, also where it is written for a newer Python than the running one."""

import ast
import faulthandler
import mmap
import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection

# CPU time for rewriting one file.
REWRITE_SECONDS = 60
# More than `ast` needs for the densest code: so much at any size, and so much for each character.
_PARSER_BYTES = 32 * 1024**2
_PARSER_BYTES_PER_CHARACTER = 1500


def parse(source: str | bytes) -> ast.Module:
    """Parse as `ast` does. Source that is nested too deeply raises RecursionError, and never MemoryError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (MemoryError, SystemError):
        # The parser raises MemoryError for the depth of its stack too, and at times SystemError for memory.
        if not _has_room_for(source):
            raise MemoryError from None
        raise RecursionError from None


def parse_any_version(text: str) -> tuple[ast.Module, str]:
    """Return the tree, and the text that it stands for. Newer syntax is rewritten there, line for line."""
    try:
        return parse(text), text
    except SyntaxError as refusal:
        if "\0" in text:
            raise
        try:
            rewritten = _rewritten(text)
        except SyntaxError as error:
            # `ast` explains better, but it may have stopped early, at a line that is merely newer.
            raise error if (error.lineno or 0) > (refusal.lineno or 0) else refusal from None
    return parse(rewritten), rewritten


def _has_room_for(source: str | bytes) -> bool:
    """Whether the process may have the memory that parsing takes at most. None of it is touched."""
    size = _PARSER_BYTES + _PARSER_BYTES_PER_CHARACTER * len(source)
    try:
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return False
    return True


def _rewritten(text: str) -> str:
    """Rewrite in a child process, since deep nesting overflows the stack of LibCST's native parser."""
    from catalog.sources.newer_syntax import rewrite  # few scans need LibCST, which is slow to import

    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_answer, args=(rewrite, text, reader, writer))
    with reader:
        with writer:
            child.start()
        try:
            answer: str | Exception = reader.recv()
        except (EOFError, OSError):
            child.join()
            answer = _cause_of_death(child.exitcode or 0) if _has_room_for(text) else MemoryError()
        finally:
            child.kill()
            child.join()
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(rewrite: Callable[[str], str], text: str, reader: Connection, writer: Connection) -> None:
    """Rewrite a text in the child process, and send the result or the error to the parent."""
    reader.close()
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the parent names the cause of a crash
    signal.setitimer(signal.ITIMER_VIRTUAL, REWRITE_SECONDS)
    try:
        writer.send(rewrite(text))
    except (SyntaxError, RecursionError, MemoryError) as error:
        writer.send(error)


def _cause_of_death(status: int) -> Exception:
    """Return the error that stands for the signal which ended the child process."""
    if -status in (signal.SIGKILL, signal.SIGABRT):
        return MemoryError()
    return RecursionError() if -status in (signal.SIGSEGV, signal.SIGBUS, signal.SIGVTALRM) else SyntaxError()
