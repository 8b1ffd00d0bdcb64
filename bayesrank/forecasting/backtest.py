"""`backtest`: how well a model would have forecast."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.backend.threads import warnings_left_as_found
from bayesrank.data.missing import complete_contests
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import contests_in, counted
from bayesrank.errors import ConvergenceWarning, ModelError, Option, warn
from bayesrank.forecasting.history import History
from bayesrank.forecasting.odds import implied_chances
from bayesrank.forecasting.result import Backtest
from bayesrank.forecasting.rolling import Forecasts, Rolling
from bayesrank.forecasting.scores import Outcomes
from bayesrank.inference.method import Settings
from bayesrank.models.specification import Specification, checked_rankings
from bayesrank.numerics.contests import Contests


@warnings_left_as_found()
def backtest(
    model: Specification,
    data: Rankings,
    start: Any,
    time: str | None = None,
    odds: str | Sequence[str] | None = None,
    method: str | None = None,
    *,
    seed: int = 0,
    progress: bool | None = None,
) -> Backtest:
    """Forecast each contest from `start` on, from strictly earlier times only, and score that.

    All that a fit learns or decides comes from the past: the SDs, the roles, the formula's
    constants and levels, and each "auto" option.

    Parameters
    ----------
    model
        Any model with strengths. One with `drift` is also compared with itself without.
    data
        All the contests, in any order.
    start
        The first time to forecast, such as "2023-01-01" or 2023.
    time
        The column of dates or numbers; by default, the model's `drift`.
    odds
        A column of decimal odds per entry, to compare with. Those of a draw are found under a
        name such as ``draw_odds``; or give both names.
    method
        By default "laplace", if the model has it.
    seed, progress
        As in `fit`.

    Examples
    --------
    >>> import bayesrank as br
    >>> games = pd.DataFrame({"week": range(40), "winner": list("aaab") * 10})
    >>> games["loser"] = games["winner"].map({"a": "b", "b": "a"})
    >>> result = br.backtest(br.BradleyTerry(), br.Rankings.from_pairs(games), 36, time="week")
    >>> len(result.contests), bool(result.log_loss < np.log(2))
    (4, True)
    """
    started, settings = perf_counter(), Settings(seed, progress=progress)
    time, method = _checked(model, time, method)
    drift, given = getattr(model, "drift", None), checked_rankings(data)
    data = complete_contests(given, [*model.columns_used(), time])
    notes = [] if data is given else [data.reading[-1]]
    history = History.of(data, time, drift)
    first = history.position(start)
    later = history.data.subset(np.arange(first, data.n_contests))
    outcomes = Outcomes(Contests.of(later), history.times[first:])
    market = None if odds is None else implied_chances(later, odds)

    own = Rolling(model, history, method, settings).run(first, "Forecasting")
    losses, problems = {"log_loss": outcomes.losses(own.win, own.draw)}, own.problems
    gains = {}
    if drift is not None:
        static = Rolling(replace(model, drift=None), history, method, settings)  # type: ignore[call-arg]
        rival = static.run(first, "Forecasting without drift")
        problems += tuple("Without drift, " + problem for problem in rival.problems)
        losses["static_log_loss"] = outcomes.losses(rival.win, rival.draw)
        gains["static"] = outcomes.gain(losses["log_loss"], losses["static_log_loss"])
    if market is not None:
        losses["odds_log_loss"], gains["odds"], note = _against_odds(outcomes, own, *market)
        notes.append(note)
    gains["guessing"] = outcomes.gain(losses["log_loss"], _guessing(outcomes, history, own))
    if n_unforeseen := int((outcomes.is_draw & (own.draw == 0)).sum()):
        notes.append(
            f"{counted(n_unforeseen, 'draw')} had no forecast, as the model knew of none; each "
            "counts as half a win for either side."
        )
    for problem in problems:
        warn(problem, ConvergenceWarning)

    clock, formula = history.clock, model.formula
    times = clock.labels(outcomes.times)
    opening, closing = (clock.spelt(outcomes.times[end]) for end in (0, -1))
    period = f"at {opening}" if opening == closing else f"from {opening} to {closing}"
    title = (
        f"{type(model).__name__}({formula and repr(formula)}){' with drift' if drift else ''}: "
        f"{contests_in(later.weight)} {period}, each forecast from earlier times"
    )
    return Backtest(
        model,
        title,
        _contest_table(later, outcomes, times, losses),
        _entry_table(later, times, own),
        pd.DataFrame.from_dict(gains, "index").rename_axis("against"),
        outcomes.calibration(own.win, own.draw),
        pd.Index(times[own.refits - first], name="time"),
        (own.schedule, *own.choices, *notes),
        problems,
        perf_counter() - started,
        data.sources,
        data.reading,
    )


def _checked(model: Any, time: str | None, method: str | None) -> tuple[str, str]:
    if not isinstance(model, Specification):
        raise ModelError(
            f"A backtest takes a model such as br.BradleyTerry(), not a {type(model).__name__}. "
            "Of a fit, give its .model."
        )
    if "strength_sd" not in model.posterior_priors():
        raise ModelError(
            f"{type(model).__name__} has no strengths to forecast from. Use "
            + Option(model="BradleyTerry")
            + "."
        )
    time = getattr(model, "drift", None) if time is None else time
    if not isinstance(time, str):
        raise ModelError(
            "A backtest needs the column of dates or numbers that puts the contests in order. Give "
            + Option(time="date")
            + ", or let strengths move along it with "
            + Option(drift="date")
            + "."
        )
    if method is None:
        method = "laplace" if "laplace" in model.methods else next(iter(model.methods))
    model.check_method(method)
    return time, method


def _against_odds(
    outcomes: Outcomes, own: Forecasts, win: np.ndarray, draw: np.ndarray, names: tuple[str, ...]
) -> tuple[np.ndarray, dict[str, float], str]:
    """Where either has no chance for a draw, both are scored given that there was none."""
    has_both = (draw > 0) & (own.draw > 0)
    mine, theirs = (
        np.where(has_both, outcomes.losses(*chances), outcomes.losses_if_decided(chances[0]))
        for chances in ((own.win, own.draw), (win, draw))
    )
    note = f"The odds are {names[0]!r}" + "".join(f", with {n!r} for a draw" for n in names[1:])
    note += ", scaled so that their chances add to 1."
    if n_lacking := int(np.isnan(draw).sum()):
        note += f" They are not complete for {counted(n_lacking, 'contest')}."
    if ((draw > 0) != (own.draw > 0))[~np.isnan(draw)].any():
        note += " Where only one forecast allows a draw, both are scored given that there was none."
    return theirs, outcomes.gain(mine, theirs), note


def _guessing(outcomes: Outcomes, history: History, own: Forecasts) -> np.ndarray:
    """The losses if all sides are equal, and draws are as common as they have been."""
    weight, before = history.data.weight, np.searchsorted(history.times, outcomes.times) - 1
    draws, pairs = (
        np.cumsum(weight * w)[before] for w in (history.is_draw, history.contests.can_draw)
    )
    draw, sizes = (own.draw > 0) * (draws + 1) / (pairs + 2), outcomes.contests.sizes
    return outcomes.losses(((1 - draw) / sizes).repeat(sizes), draw)


def _contest_table(
    data: Rankings, outcomes: Outcomes, times: np.ndarray, losses: dict[str, np.ndarray]
) -> pd.DataFrame:
    role = data.columns.item if data.side is None else data.columns.side or "side"
    winner = data.column(role).take(data.starts[:-1]).set_axis(data.contests.rename("contest"))
    is_shared = outcomes.credit[outcomes.contests.starts[:-1]] < 1
    columns = {"time": times, "winner": winner.convert_dtypes().mask(is_shared)}
    columns |= {"draw": outcomes.is_draw, "p": np.exp(-losses["log_loss"])}
    return pd.DataFrame(columns | losses | {"weight": data.weight})


def _entry_table(data: Rankings, times: np.ndarray, own: Forecasts) -> pd.DataFrame:
    contest = data.contest
    columns = {"contest": data.contests[contest], "time": times[contest]}
    columns["item"] = data.items[data.item]
    columns["p_win"] = own.win if data.side is None else own.win[data.side]
    if own.draw.any():
        columns["p_draw"] = own.draw[contest]
    columns["rank"] = pd.arrays.IntegerArray(data.place + 1, data.unranked.copy())
    return pd.DataFrame(columns)
