"""The errors and warnings that bayesrank raises, and the wording they share.

A message that names an option is built with ``+``, as in ``"Pass " + Option(header=3) + "."``.
The sum is a string in Python's wording that remembers its options, so that the command line can
write ``--header 3`` in their place. An f-string or ``str.join`` keeps only Python's wording.
"""

import contextlib
import functools
import numbers
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

# A decorator or a cached property puts frames of the standard library between ours.
_NOT_THE_CALLER = (
    str(Path(__file__).parent),
    *(str(module.__file__).removesuffix(".py") for module in (contextlib, functools)),
)


class Message(str):
    """Text in Python's wording, and the parts that another interface words in its own way."""

    parts: tuple[str, ...]

    def __new__(cls, *texts: str) -> Self:
        message = super().__new__(cls, "".join(texts))
        message.parts = tuple(part for text in texts for part in parts_of(text))
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return str.__new__, (type(self), str(self)), vars(self)


class Option(Message):
    """An option: ``Option(header=3)`` with a value, or ``Option("referee")`` without one.

    Python has no option `model`: ``Option(model="Thurstone")`` reads as the class's name.
    """

    name: str
    value: Any

    def __new__(cls, name: str = "", /, **setting: Any) -> Self:
        ((name, value),) = setting.items() or [(name, None)]
        shown = f"{name}={'' if value is None else _literal(value)}"
        return cls.shown_as(value if name == "model" and value else shown, name, value)

    @classmethod
    def named(cls, name: str) -> Self:
        """An option as the subject of a sentence, with no equals sign."""
        return cls.shown_as(name, name, None)

    @classmethod
    def shown_as(cls, text: str, name: str, value: Any) -> Self:
        option = str.__new__(cls, text)
        option.name, option.value = name, value
        return option


class Either(Message):
    """Words that differ altogether between Python and the command line."""

    command_line: str

    def __new__(cls, *, python: str, command_line: str) -> Self:
        either = str.__new__(cls, python)
        either.command_line = command_line
        return either


def parts_of(text: str) -> tuple[str, ...]:
    """Split a message into plain strings, each `Option` and each `Either`."""
    return text.parts if type(text) is Message else (text,)


def joined(separator: str, texts: Iterable[str]) -> Message:
    """``separator.join(texts)``, with the options kept."""
    return Message(*[part for text in texts for part in (separator, text)][1:])


def message_of(error: BaseException) -> str:
    """``str(error)``, with the options kept."""
    given = error.args[0] if len(error.args) == 1 else None
    return given if isinstance(given, Message) else str(error)


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        quoted = repr(str(value))
        return quoted if '"' in value else f'"{quoted[1:-1]}"'
    return str(value)


class BayesRankError(Exception):
    """Base of every error that bayesrank raises."""

    @property
    def remedies(self) -> list[dict[str, Any]]:
        """Each option, with its value, that the message proposes: ``[{"header": 3}]``."""
        options = [part for part in parts_of(message_of(self)) if isinstance(part, Option)]
        return [{option.name: option.value} for option in options if option.value is not None]


class DataError(BayesRankError, ValueError):
    """The data cannot be read, or cannot answer the question."""


class ModelError(BayesRankError, ValueError):
    """A model, method or option is not valid, or a fit lacks what was asked of it."""


class LimitError(DataError):
    """The input is past a stated limit on size."""


class StorageError(BayesRankError):
    """A fit cannot be saved, or a file cannot be loaded as one."""


class BayesRankWarning(UserWarning):
    """Base of every warning that bayesrank gives."""


class ConvergenceWarning(BayesRankWarning):
    """A fit's own checks failed."""


def warn(message: str, category: type[BayesRankWarning] = BayesRankWarning) -> None:
    """Warn at the caller's line, outside this package."""
    warnings.warn(message, category, skip_file_prefixes=_NOT_THE_CALLER)


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message, and count the rest."""
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def check_choice(
    option: str, value: object, valid: Iterable[str], error: type[BayesRankError] = ModelError
) -> None:
    """Refuse a value that is not one of an option's valid names."""
    valid = list(valid)
    if value not in valid:
        subject = Option.named(option) if option.isidentifier() else option
        raise error(subject + f" is {value!r}; choose one of {listing(valid, len(valid))}.")


def check_count(option: str, value: Any, least: int = 1) -> None:
    """Refuse what is neither None nor a whole number from `least` up."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if value is not None and not (is_whole and value >= least):
        subject = Option.named(option) if option.isidentifier() else option
        raise ModelError(subject + f" is {value!r}; give a whole number, {least} or more.")
