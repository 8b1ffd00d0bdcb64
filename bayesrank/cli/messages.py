"""All that goes to standard error: plain sentences, once each."""

import contextlib
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TextIO

from bayesrank.cli import text
from bayesrank.cli.wording import Wording
from bayesrank.errors import BayesRankWarning, message_of


@dataclass
class _Conversation:
    wording: Wording
    quiet: bool
    subject: str = ""
    said: list[str] = field(default_factory=list)


_current: ContextVar[_Conversation] = ContextVar("conversation")


@contextlib.contextmanager
def conversation(wording: Wording, quiet: bool) -> Iterator[None]:
    """For the length of a command, show warnings as sentences that name its flags."""
    state = _Conversation(wording, quiet)
    token = _current.set(state)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", BayesRankWarning)
            warnings.showwarning = lambda message, *_, **__: _warn(state, _text_of(message))
            yield
    finally:
        _current.reset(token)


@contextlib.contextmanager
def about(subject: str) -> Iterator[None]:
    """Say which of several fits each warning is of."""
    state = _current.get()
    state.subject = f" ({subject})"
    try:
        yield
    finally:
        state.subject = ""


def progress() -> bool | None:
    """The library's `progress` option."""
    return False if _current.get().quiet else None


def note(sentence: str) -> None:
    """Say something that --quiet leaves out."""
    if not _current.get().quiet:
        _say(_current.get(), sentence)


def warning(sentence: str) -> None:
    _warn(_current.get(), sentence)


def error(sentence: str) -> None:
    print(wrapped(f"Error: {worded(sentence)}", sys.stderr), file=sys.stderr)


def worded(sentence: str) -> str:
    """Make a message of the library's fit to print."""
    return text.prose(_current.get().wording(sentence))


def wrapped(paragraphs: str, stream: TextIO, always: bool = False) -> str:
    """Break lines between words for a terminal; a log keeps each message on one line."""
    if not (always or stream.isatty()):
        return paragraphs
    lines = []
    for line in paragraphs.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()))
        lines.append(textwrap.fill(line, width(), subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)


def width() -> int:
    """The terminal's columns, or 80 without one."""
    return max(shutil.get_terminal_size().columns, 40)


def _text_of(warning: Warning | str) -> str:
    return warning if isinstance(warning, str) else message_of(warning)


def _warn(state: _Conversation, sentence: str) -> None:
    _say(state, sentence, f"Warning{state.subject}: ")


def _say(state: _Conversation, sentence: str, opening: str = "") -> None:
    if any(sentence in earlier for earlier in state.said):
        return
    state.said.append(sentence)
    shown = opening + text.prose(state.wording(sentence))
    with contextlib.suppress(BrokenPipeError):  # the results may still have a reader
        print(wrapped(shown, sys.stderr), file=sys.stderr, flush=True)
