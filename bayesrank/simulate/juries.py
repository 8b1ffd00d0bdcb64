"""Simulate referees, some of whom rank at random, in reverse or by habit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from bayesrank.errors import ModelError, Option, check_count
from bayesrank.simulate.matchmaking import balanced, enough
from bayesrank.simulate.playing import Rules, Simulated
from bayesrank.simulate.settings import (
    Seed,
    Values,
    check_entries,
    check_number,
    count_of,
    effects_of,
    generator,
    labelled,
    numbered,
)
from bayesrank.simulate.sharpness import log_sharpness

_DIRECTIONS = {"referee": 1.0, "semi-referee": 0.0, "reversed": -1.0, "habit": 0.0}


@dataclass(frozen=True, eq=False)
class JuryTruth:
    """What produced simulated referees' rankings."""

    effects: pd.Series
    strengths: pd.Series
    """Log-worths by the first taste, as drawn or given; a fit reports them less their mean."""
    classes: pd.Series
    """Per referee: "referee", "semi-referee", "reversed" or "habit"."""
    sharpness: pd.Series
    """Per referee, the factor on the scores; semi-referees make no use of theirs."""
    taste: pd.Series
    """Per referee, a column of `taste_strengths`."""
    taste_strengths: pd.DataFrame
    personal: pd.DataFrame | None = None
    """Referees by items: their own deviations from the strengths, if they have any."""


def referees(
    *,
    items: int | None = None,
    referees: int = 100,
    items_per_referee: int = 5,
    rankings_per_referee: int = 1,
    worths: Values | None = None,
    strengths: Values | None = None,
    strength_sd: float | None = None,
    semi: int | None = None,
    reversed: int = 0,
    habit: int = 0,
    sharpness_sd: float = 0.0,
    personal_sd: float = 0.0,
    tastes: int | Sequence[float] = 1,
    effects: Values = (),
    ties: float = 0.0,
    top: int | None = None,
    seed: Seed = None,
) -> Simulated[JuryTruth]:
    """Simulate referees who rank by Plackett-Luce, at random, in reverse, or by habit.

    The defaults are a design of Naghshineh Arjmand and Mirzaei (2023). Items are dealt evenly:
    the numbers of times that two items are ranked differ by one at most.

    Parameters
    ----------
    items
        8 unless `worths` or `strengths` says otherwise.
    referees, items_per_referee, rankings_per_referee
        Each referee gives so many rankings, each of so many items.
    worths, strengths, strength_sd
        One of: the items' worths; their logs; or the SD of Normal strengths. A mapping names
        the items. By default the worths are 1, 2, 4, ...
    semi, reversed
        How many referees rank at random (a fifth by default), and how many in reverse.
    habit
        How many follow the order shown. If any do, the data record that order, which is random.
    sharpness_sd
        The SD of the log of a Weibull factor by which each referee multiplies the scores.
    personal_sd
        The SD of each referee's own deviation from each item's strength.
    tastes
        The number of equal camps, or their shares. Later camps have the strengths shuffled.
    effects
        The effects of independent standard normal covariates ``x1``, ``x2``, ...
    ties, top, seed
        As in `racing`.

    Returns
    -------
    data : Rankings
    truth : JuryTruth

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.referees(semi=30, seed=1)
    >>> int((truth.classes == "semi-referee").sum())
    30
    """
    rng = generator(seed)
    merit = _strengths(rng, items, worths, strengths, strength_sd)
    sizes = _sizes(len(merit), referees, items_per_referee, rankings_per_referee)
    check_number("sharpness_sd", sharpness_sd, 0)
    check_number("personal_sd", personal_sd, 0)
    names = numbered("r", referees).rename("referee")
    shares = _shares(tastes, referees)
    classes = _classes(rng, referees, referees // 5 if semi is None else semi, reversed, habit)
    by_taste = np.array([merit, *(rng.permutation(merit.to_numpy()) for _ in shares[1:])])
    sharpness = np.exp(sharpness_sd * log_sharpness(rng.standard_normal(referees)))
    truth = JuryTruth(
        effects=effects_of(effects),
        strengths=merit,
        classes=pd.Series(classes, names, name="class"),
        sharpness=pd.Series(sharpness, names, name="sharpness"),
        taste=pd.Series(_camps(rng, shares, referees), names, name="taste"),
        taste_strengths=pd.DataFrame(by_taste.T, merit.index).rename_axis(columns="taste"),
    )
    camp = truth.taste.to_numpy()
    if personal_sd:
        check_entries(referees * len(merit))
        own = rng.normal(0, personal_sd, (referees, len(merit)))
        truth = replace(truth, personal=pd.DataFrame(own, names, merit.index))
        by_taste = by_taste[camp] + own / truth.sharpness.to_numpy()[:, None]
        camp = np.arange(referees)
    rules = Rules(by_taste, truth.effects, ties=ties, top=top)
    lineup = rng.permutation(balanced(rng, len(merit), sizes))
    factor = (truth.sharpness * truth.classes.map(_DIRECTIONS)).to_numpy()
    referee = np.arange(referees).repeat(rankings_per_referee)
    entries = rules.play(rng, lineup, camp[referee], factor[referee])
    data = rules.rankings(entries, sizes, merit.index, names)
    if habit:  # a random result that equals the order shown is a random order shown, and copied
        listed = np.tile(np.arange(items_per_referee, dtype=np.int32), (len(sizes), 1))
        shown = np.where((classes == "habit")[referee, None], listed, rng.permuted(listed, axis=1))
        data = replace(data, shown=shown.ravel())
    return Simulated(data, truth)


def _strengths(
    rng: np.random.Generator,
    items: int | None,
    worths: Values | None,
    strengths: Values | None,
    sd: float | None,
) -> pd.Series:
    if sum(option is not None for option in (worths, strengths, sd)) > 1:
        raise ModelError(
            "Give only one of "
            + Option("worths")
            + ", "
            + Option("strengths")
            + " and "
            + Option("strength_sd")
            + "."
        )
    merit = None if strengths is None else labelled("strengths", strengths, "i")
    if worths is not None:
        merit = labelled("worths", worths, "i")
        if (merit <= 0).any():
            raise ModelError(
                Option.named("worths")
                + " must be positive; give their logs as "
                + Option("strengths")
                + "."
            )
        merit = np.log(merit)
    items = count_of("items", items, merit, 8)
    if sd is not None:
        check_number("strength_sd", sd, 0)
    if merit is None:
        values = np.log(2) * np.arange(items) if sd is None else rng.normal(0, sd, items)
        merit = pd.Series(values, numbered("i", items))
    return merit.sort_index().rename("strength").rename_axis("item")


def _sizes(items: int, referees: int, size: int, rankings: int) -> np.ndarray:
    check_count("referees", referees, 1)
    check_count("items_per_referee", size, 2)
    check_count("rankings_per_referee", rankings, 1)
    check_entries(referees * rankings * size)
    if size > items:
        raise ModelError(
            Option.named("items_per_referee")
            + f" is {size}, but there are {items} items; lower it."
        )
    sizes = np.full(referees * rankings, size)
    enough(sizes, items)
    return sizes


def _classes(
    rng: np.random.Generator, referees: int, semi: int, reverse: int, habit: int
) -> np.ndarray:
    check_count("semi", semi, 0)
    check_count("reversed", reverse, 0)
    check_count("habit", habit, 0)
    if (careless := semi + reverse + habit) > referees:
        named = "semi, reversed and habit" if habit else "semi and reversed"
        raise ModelError(
            f"{named} add up to {careless}, but there are {referees} referees; lower them."
        )
    return rng.permutation(np.repeat([*_DIRECTIONS], [referees - careless, semi, reverse, habit]))


def _shares(tastes: int | Sequence[float], referees: int) -> np.ndarray:
    if isinstance(tastes, Integral) and 1 <= int(tastes) <= referees:
        return np.full(int(tastes), 1 / int(tastes))
    shares = labelled("tastes", np.atleast_1d(tastes), "t").to_numpy()
    if len(shares) < 2 or (shares <= 0).any():
        raise ModelError(
            Option.named("tastes")
            + f" is {tastes!r}; give a number of camps from 1 to {referees}, "
            "or their positive shares, as in (0.7, 0.3)."
        )
    return shares / shares.sum()


def _camps(rng: np.random.Generator, shares: np.ndarray, referees: int) -> np.ndarray:
    return rng.permutation(np.cumsum(shares).searchsorted((np.arange(referees) + 0.5) / referees))
