"""What a planned panel of referees will be able to detect."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesrank import simulate
from bayesrank.errors import ModelError, Option, check_count
from bayesrank.inference.method import Settings
from bayesrank.inference.widening import widened
from bayesrank.models.mixture.model import PlackettLuceMixture
from bayesrank.models.mixture.posterior import MixturePosterior
from bayesrank.models.mixture.verdicts import check_threshold, classes_at
from bayesrank.progress import tracked
from bayesrank.simulate.settings import Values, generator

_STRENGTH_SD = 1.5
_SAMPLING: dict[str, Any] = {"chains": 2, "tune": 300, "draws": 300, "progress": False}


def plan_referees(
    items: int | None = None,
    referees: int = 100,
    items_per_referee: int | Sequence[int] = 5,
    *,
    rankings_per_referee: int = 1,
    semi: int | None = None,
    reversed: int = 0,
    strength_sd: float | None = None,
    worths: Values | None = None,
    model: PlackettLuceMixture | None = None,
    threshold: float = 0.5,
    replicates: int = 20,
    seed: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Estimate how many careless referees a design will find, and how many careful ones accuse.

    Panels are simulated and fitted, so the rates allow for the strengths being unknown.

    Parameters
    ----------
    items, referees, rankings_per_referee, semi, reversed
        As in `simulate.referees`; by default a fifth of the referees rank at random.
    items_per_referee
        The length of a ranking, or several lengths to compare.
    strength_sd, worths
        How far apart the items are, which matters most. By default, strengths have an SD of 1.5:
        a careful referee puts the better of two items first about four times in five.
    model, threshold
        What will be fitted, and the probability that will count as an accusation.
    replicates
        How many panels to simulate for each length.

    Returns
    -------
    DataFrame
        By `items_per_referee`: `detection`, the share of careless referees who are accused;
        `false_accusation`, the share of careful ones who are; the Monte Carlo error of each; and
        the mean numbers of referees `found`, `missed` and `falsely_accused`.

    Examples
    --------
    >>> import bayesrank as br
    >>> plan = br.plan_referees(12, 60, [3, 8], replicates=3, seed=1)
    >>> bool(plan["detection"].is_monotonic_increasing)
    True
    """
    check_threshold(threshold)
    check_count("replicates", replicates, 2)
    model = PlackettLuceMixture() if model is None else model
    if not isinstance(model, PlackettLuceMixture) or model.formula:
        raise ModelError(Option.named("model") + " must be a PlackettLuceMixture with no formula.")
    lengths = list(dict.fromkeys(np.atleast_1d(items_per_referee).tolist()))
    if not lengths:
        raise ModelError(
            Option.named("items_per_referee") + " is empty; give one length of ranking or more."
        )
    design: dict[str, Any] = {
        "items": items,
        "referees": referees,
        "rankings_per_referee": rankings_per_referee,
        "semi": semi,
        "reversed": reversed,
        "worths": worths,
        "strength_sd": _STRENGTH_SD if strength_sd is None and worths is None else strength_sd,
    }
    for length in lengths:  # refuse a bad one before any time is spent
        simulate.referees(items_per_referee=length, **design)
    rng = generator(seed)
    counts = [
        _count(model, threshold, int(rng.integers(2**62)), items_per_referee=length, **design)
        for length in tracked(np.repeat(lengths, replicates).tolist(), "Panels", progress)
    ]
    return _rates(pd.DataFrame(counts).groupby("items_per_referee"))


def _count(model: PlackettLuceMixture, threshold: float, seed: int, **design: Any) -> dict:
    data, truth = simulate.referees(seed=seed, **design)
    fit = widened(model, data, model.methods["nuts"], Settings(seed, **_SAMPLING)).fit
    assert isinstance(fit, MixturePosterior)
    # Short chains may fail the checks that one verdict needs, but they serve for an average.
    accused = pd.Series(classes_at(fit.p_class, threshold) != "referee", truth.classes.index)
    careless = truth.classes != "referee"
    return {
        "items_per_referee": design["items_per_referee"],
        "detection": accused[careless].mean(),
        "false_accusation": accused[~careless].mean(),
        "found": (accused & careless).sum(),
        "missed": (~accused & careless).sum(),
        "falsely_accused": (accused & ~careless).sum(),
    }


def _rates(panels: Any) -> pd.DataFrame:
    table, error = panels.mean(), panels.sem()
    table.insert(1, "detection_se", error["detection"])
    table.insert(3, "false_accusation_se", error["false_accusation"])
    return table
