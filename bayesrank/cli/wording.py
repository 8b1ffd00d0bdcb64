"""Reword the library's messages, which name Python's options, for the command line."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from bayesrank.errors import Either, Option, parts_of

MODELS = {
    "bradley-terry": "BradleyTerry",
    "thurstone": "Thurstone",
    "conditional": "ConditionalPairwise",
}

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|True\b|False\b|-?\d+(?:\.\d+)?"
_MENTION = re.compile(
    rf"""(?<!\w)(?:{_QUOTED})"""  # users' own text, which stays
    rf"|(?<![\w-])(?P<option>\w+)=(?!=)"
    rf"(?:\{{(?P<key>{_VALUE}): (?P<meaning>{_VALUE})\}}"
    rf"|\[(?P<only>{_QUOTED})\]|(?P<value>{_VALUE}))?"
    r"|^(?P<subject>[a-z_]+)(?= is | must )"
    r"|`(?P<named>\w+)`"
    rf"|(?P<verb>\b(?:[Uu]se|[Ff]it|[Tt]ry|or) )(?P<model>{'|'.join(MODELS.values())})\b(?![('.]\w)"
)


def with_flags(message: str, flags: Mapping[str, str]) -> str:
    """Turn ``header=3`` into ``--header 3``, for each option that `flags` has a flag for."""
    return "".join(_worded(part, flags) for part in parts_of(message))


def _worded(part: str, flags: Mapping[str, str]) -> str:
    if isinstance(part, Either):
        return with_flags(part.command_line, flags)
    if isinstance(part, Option):
        return _as_typed(flags[part.name], part) if part.name in flags else str(part)
    return _MENTION.sub(lambda found: _reworded(found, flags), part)


def _as_typed(flag: str, option: Option) -> str:
    value: Any = option.value
    if value is None or value is True:
        return flag
    if value is False:
        return flag.replace("--", "--no-")
    if option.name == "model":
        words = [name for name, model in MODELS.items() if model == value]
    elif isinstance(value, dict):
        words = [f"{key}={meaning}" for key, meaning in value.items()]
    elif isinstance(value, list | tuple):
        words = [",".join(map(str, value))]
    else:
        words = [str(value)]
    return " ".join(f"{flag} {shlex.quote(word)}" for word in words) or str(option)


def _reworded(found: re.Match[str], flags: Mapping[str, str]) -> str:
    if found["model"]:
        name = next(name for name, model in MODELS.items() if model == found["model"])
        verb = found["verb"].replace("Fit", "Use").replace("fit", "use")
        return f"{verb}{flags['model']} {name}"
    flag = flags.get(found["option"] or found["subject"] or found["named"] or "")
    if flag is None:
        return found[0]
    if found["key"]:
        return f"{flag} {shlex.quote(f'{_bare(found["key"])}={_bare(found["meaning"])}')}"
    value = found["value"] or found["only"]
    if value == "False":
        return flag.replace("--", "--no-")
    return flag if value in (None, "True") else f"{flag} {shlex.quote(_bare(value))}"


def _bare(literal: str) -> str:
    return re.sub(r"""\\([\\'"])""", r"\1", literal[1:-1]) if literal[0] in "'\"" else literal
