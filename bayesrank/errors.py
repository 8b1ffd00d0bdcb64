"""The errors and warnings that bayesrank raises, and the wording they share."""

import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class BayesRankError(Exception):
    """Base of every error that bayesrank raises."""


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
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE,))


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message, and count the rest."""
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def check_choice(option: str, value: object, valid: Iterable[str]) -> None:
    """Refuse a value that is not one of an option's valid names."""
    valid = list(valid)
    if value not in valid:
        raise ModelError(f"{option} is {value!r}; choose one of {listing(valid, len(valid))}.")
