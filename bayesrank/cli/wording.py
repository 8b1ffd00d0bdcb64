"""Word the options in the library's messages as flags."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bayesrank.errors import Either, Option, parts_of

MODELS = {
    "bradley-terry": "BradleyTerry",
    "thurstone": "Thurstone",
    "conditional": "ConditionalPairwise",
}
_COMMAND_OF_MODEL = {"PlackettLuceMixture": "bayesrank referees"}


@dataclass(frozen=True)
class Flag:
    """How an option is typed."""

    spelling: str
    is_repeatable: bool = False

    def with_value(self, value: Any) -> str:
        if value is None or value is True:
            return self.spelling
        if value is False:
            return self.spelling.replace("--", "--no-")
        if isinstance(value, Mapping):
            words = [f"{key}={meaning}" for key, meaning in value.items()]
        elif isinstance(value, list | tuple):
            words = list(map(str, value)) if self.is_repeatable else [",".join(map(str, value))]
        else:
            words = [str(value)]
        return " ".join(f"{self.spelling} {shlex.quote(word)}" for word in words)


@dataclass(frozen=True)
class Wording:
    """The flags of the running command and, for advice that it cannot take, of the others."""

    own: Mapping[str, Flag]
    others: Mapping[str, Mapping[str, Flag]]

    @classmethod
    def of(cls, command: Any, program: Any) -> "Wording":
        others = {
            f"bayesrank {name}": dict(_flags(other)) for name, other in program.commands.items()
        }
        return cls(dict(_flags(command)), others)

    def __call__(self, message: str) -> str:
        """Turn ``header=3`` into ``--header 3``."""
        return "".join(map(self._part, parts_of(message)))

    def _part(self, part: str) -> str:
        if isinstance(part, Either):
            return self(part.command_line)
        return self._option(part) if isinstance(part, Option) else part

    def _option(self, option: Option) -> str:
        name, value = option.name, option.value
        if name == "model" and value in _COMMAND_OF_MODEL:
            return _COMMAND_OF_MODEL[value]
        if name == "model":
            value = next((word for word, model in MODELS.items() if model == value), value)
        if name in self.own:
            return self.own[name].with_value(value)
        if option == name:  # the subject of a sentence, and no advice
            return name
        for command, flags in self.others.items():
            if name in flags:
                return f"{command} {flags[name].with_value(value)}"
        return f"{option} (in Python)"


def _flags(command: Any) -> Iterator[tuple[str, Flag]]:
    for parameter in command.params:
        if parameter.opts[0].startswith("--"):
            yield parameter.name, Flag(parameter.opts[0], parameter.multiple)
