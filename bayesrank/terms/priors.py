"""The priors that the models share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option, check_choice
from bayesrank.terms.design import Design

WIDE_SD = 2.5
"""Stands in for `strength_sd` where that is not given and a scale is needed."""
_WORDING = {
    "effect": "effect of a number ~ Normal(0, {} / its SD within contests)",
    "indicator": "effect of a level or a 0/1 column ~ Normal(0, {})",
    "strength_sd": "SD of strengths ~ HalfNormal({})",
    "group_sd": "SD of a group's effects ~ HalfNormal({})",
    "drift_sd": "SD of a strength's change over the whole period of the data ~ HalfNormal({})",
    "personal_sd": "SD of a referee's own deviations from the strengths ~ HalfNormal({})",
    "fading": "log of a step's fading factor over the previous step's ~ Normal(0, {})",
    "draw": "log draw parameter ~ Normal(0, {})",
    "variance_shape": "for map, each variance ~ InverseGamma with shape {}",
    "variance_scale": "for map, each variance ~ InverseGamma with scale {}",
    "noise_sd": "SD of log noise ~ HalfNormal({})",
    "sharpness_sd": "SD of log sharpness ~ HalfNormal({})",
    "careful": "share of random referees ~ Beta({semi:g}, {})",
    "semi": "share of random referees ~ Beta({}, {careful:g})",
    "reversed": "fraction of the rest who reverse ~ Beta({}, {twice:g}), below a half",
    "habit": "share of referees who follow the order shown ~ Beta({}, {twice:g})",
    "taste": "shares of the camps ~ Dirichlet: {} for each",
}


class SDPrior(NamedTuple):
    """The density of an SD is in proportion to exp(-(SD / scale)^power / power)."""

    scale: float
    power: int = 2
    """2 is half-normal, and 1 exponential."""


@dataclass(frozen=True)
class Priors:
    """The scales of the priors. Print a model to see those that it uses.

    Examples
    --------
    >>> import bayesrank as br
    >>> model = br.BradleyTerry("grid", priors=br.Priors(effect=1.0))
    >>> model == br.BradleyTerry("grid", priors={"effect": 1.0})
    True
    """

    effect: float = 2.5
    indicator: float = 1.0
    strength_sd: float | None = None
    """The scale of a half-normal. If not given, `BradleyTerry` has an exponential prior under which
    the SD of a side's total strength has mean 1, and the other models take 2.5."""
    group_sd: float = 1.0
    draw: float = 2.0
    noise_sd: float = 0.5
    sharpness_sd: float = 0.25
    careful: float = 4.0
    semi: float = 1.0
    reversed: float = 0.25
    taste: float = 2.0
    variance_shape: float = 1.0
    variance_scale: float = 1.0
    drift_sd: float = 1.0
    fading: float = 0.5
    habit: float = 0.25
    personal_sd: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name == "strength_sd":
                continue
            if not (isinstance(value, int | float | np.number) and 0 < value < math.inf):
                raise ModelError(f"The prior {name!r} is {value!r}; give a positive number.")
            object.__setattr__(self, name, float(value))

    @classmethod
    def of(cls, given: "Priors | Mapping[str, Any] | None") -> "Priors":
        """Take priors as they are, or as a mapping of those that differ from the defaults."""
        if isinstance(given, Priors):
            return given
        if not isinstance(given, Mapping | None):
            raise ModelError(
                Option.named("priors") + f" is {given!r}; give a dict such as {{'effect': 1.0}}."
            )
        for name in given or {}:
            check_choice("A prior's name", name, (field.name for field in fields(cls)))
        return cls(**(given or {}))

    def describe(self, name: str, data: Rankings | None = None) -> str:
        if getattr(self, name) is None:
            mean = "1 / √(members of a side)" if data is None else f"{_usual_strength_sd(data):.2g}"
            return f"{name}: SD of strengths ~ Exponential, with mean {mean}"
        others = {"semi": self.semi, "careful": self.careful, "twice": 2 * self.careful}
        return f"{name}: {_WORDING[name].format(f'{getattr(self, name):g}', **others)}"

    @property
    def level_sd(self) -> float:
        """The prior SD of the strengths' mean, which matters where sides differ in size."""
        return self.strength_sd or WIDE_SD

    def of_sds(self, data: Rankings, design: Design) -> list[SDPrior]:
        """Per random term, the prior on its SD."""
        groups = [SDPrior(term.sd_scale(self)) for term in design.groups]
        if self.strength_sd is not None:
            return [SDPrior(self.strength_sd), *groups]
        return [SDPrior(_usual_strength_sd(data), power=1), *groups]

    def effect_sd(self, design: Design) -> np.ndarray:
        """Per term, the prior SD of its effect in the data's own units."""
        return np.where(_is_indicator(design), self.indicator, self.effect) / design.scale


def _usual_strength_sd(data: Rankings) -> float:
    members = 1.0 if data.side is None else data.n_entries / (int(data.side[-1]) + 1)
    return members**-0.5


def _is_indicator(design: Design) -> np.ndarray:
    unscaled = np.flatnonzero(design.scale == 1)
    columns = design.matrix[:, unscaled]
    found = np.zeros(len(design.effect_names), bool)
    found[unscaled] = abs(columns * columns - columns).sum(axis=0) == 0
    for block, columns in design.encoder.by_block():
        found[columns] |= bool(block.own) and not block.numeric_factors
    return found
