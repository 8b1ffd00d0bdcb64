"""From the words of an option to its value."""

from collections.abc import Sequence
from typing import Any

import typer

from bayesrank.errors import ModelError


def between_0_and_1(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter(f"{value:g} is not between 0 and 1.")
    return value


def assignments(flag: str, form: str, given: Sequence[str] | None) -> list[tuple[str, str]]:
    """Split each NAME=VALUE at its first equals sign, which a name may begin with."""
    pairs = []
    for assignment in given or ():
        at = assignment.find("=", 1)
        if at < 0:
            raise ModelError(f"{flag} is {assignment!r}; give it as {form}.")
        pairs.append((assignment[:at], assignment[at + 1 :]))
    return pairs


def number_of(flag: str, word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise ModelError(f"{flag} has {word!r} where it needs a number.") from None


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed; the library holds the defaults of the rest."""
    return {name: value for name, value in options.items() if value is not None}


def values(name: str, typed: str | None) -> list[float] | dict[str, float] | None:
    """Read ``1,0,0`` or ``grip=1,mass=-0.5``."""
    if typed is None:
        return None
    flag, words = f"--{name}", typed.split(",") if typed.strip() else []
    if "=" not in typed:
        return [number_of(flag, word) for word in words]
    named = {key.strip(): number_of(flag, v) for key, v in assignments(flag, "NAME=VALUE", words)}
    if len(named) < len(words):
        raise ModelError(f"{flag} has a name twice. Give each once.")
    return named


def one_or_more(name: str, typed: str | None) -> Any:
    if typed is None:
        return None
    numbers = (number_of(f"--{name}", word) for word in typed.split(","))
    whole = [int(number) if number.is_integer() else number for number in numbers]
    return whole[0] if len(whole) == 1 else tuple(whole)
