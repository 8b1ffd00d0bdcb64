"""The methods by which a fit with strengths predicts."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option, check_count
from bayesrank.results.prediction import replays, tables
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.entries import NewEntries
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.design import Design


class Predicting:
    """A part of `Fit`. A model with strengths gives `predictive_draws`, and gets the rest."""

    data: Rankings
    design: Design

    def predictive_draws(self) -> PredictiveDraws:
        """The draws that predictions are averaged over."""
        self._lacks("strengths to predict from", "Fit " + Option(model="BradleyTerry") + ".")

    def uncertain_draws(self) -> PredictiveDraws:
        """Draws that vary as much as the fit is unsure, for the intervals of chances."""
        return self.predictive_draws()

    def predict(
        self, frame: Any, top: int | None = None, prob: float | None = None
    ) -> pd.DataFrame:
        """Each entry's chances in coming contests, averaged over what the fit is unsure of.

        Parameters
        ----------
        frame : pandas or Polars DataFrame, or list
            A row per entry, under the column names of the fitted data; one contest if there is
            no column for it. A list of items is one contest, in which each has its
            latest traits and all conditions are equal. Or a row per match, as pairs are read.
        top : int, optional
            Also give `p_top`, the chance of finishing in this many first places.
        prob : float, optional
            Also give `p_win_lower` and `p_win_upper`, an interval with this probability. For a
            list of items, `p_win` is each one's share of preference.

        Returns
        -------
        DataFrame
            Indexed as the frame. `p_win` is the chance of an outright win, and `p_draw`, where
            draws were fitted, that of a draw in a contest of two. Team-mates show their side's
            chances. `new` marks an unseen item or level; it is drawn from the population.
            Matches get a row each, with `p_a` and `p_b`, or `p_home` and `p_away` or the like.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(players=12, games=10, seed=1)
        >>> fit = br.BradleyTerry("x1").fit(data, seed=1)
        >>> race = pd.DataFrame({"item": [*data.items[:2], "rookie"], "x1": [0.0, 1.0, 0.5]})
        >>> fit.predict(race, top=2)["new"].tolist()
        [False, False, True]
        """
        coming, predictive = self._coming(frame)
        chances = tables.prediction(coming, predictive, top)
        if prob is not None:
            chances = tables.with_win_intervals(chances, coming, self.uncertain_draws(), prob)
        return chances if coming.matches is None else coming.matches.answer(chances)

    def head_to_head(self, frame: Any = None, prob: float | None = None) -> pd.DataFrame:
        """The chance that each row would beat each column in a contest of two.

        Parameters
        ----------
        frame : list, or pandas or Polars DataFrame, optional
            Items, which meet as in `predict`; by default all active, best first. Or the entries of
            one contest, each of which keeps its covariates, groups and team.
        prob : float, optional
            Give a row per `item` and `opponent`, with the `estimate` and an interval.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().fit(data, "laplace").head_to_head().index[0]
        'a'
        """
        predictive = self.predictive_draws()
        if frame is None:
            order, walk = np.argsort(-self.item_estimates(), kind="stable"), self.design.walk
            frame = self.data.items[order[walk.are_active(np.inf)[order]] if walk else order]
        coming, _ = self._coming(frame, predictive)
        table = tables.head_to_head(coming, predictive)
        if prob is None:
            return table
        return tables.with_pair_intervals(table, coming, self.uncertain_draws(), prob)

    def rank_probabilities(self, frame: Any = None, top: int | None = None) -> pd.DataFrame:
        """The chance of each rank: on the leaderboard or, given a frame, in coming contests.

        A rank on the leaderboard is one of true strength, so it grows certain with more data. A
        place in a contest also depends on luck, and never does.

        Parameters
        ----------
        frame : pandas or Polars DataFrame, or list, optional
            Coming entries, as for `predict`; the result is indexed as they are.
        top : int, optional
            Give only this many first ranks.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().fit(data, "laplace").rank_probabilities(top=2).shape
        (3, 2)
        """
        if frame is not None:
            return tables.place_table(*self._coming(frame), top)
        return tables.leaderboard_table(*self.leaderboard_draws(), top)

    def simulate(self, frame: Any = None, seed: int | None = None) -> Rankings:
        """Play the fitted contests again, or coming ones, under one draw from the posterior.

        A fitted contest of three or more keeps its number of unranked entries, and the sizes and
        places of its ties. One of weight 5 is played five times.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().fit(data, "laplace").simulate(seed=1)
        <Rankings: 2 contests, 3 items, 6 entries>
        """
        rng, predictive = replays.generator(seed), self.predictive_draws()
        if frame is not None:
            return replays.play(*self._coming(frame, predictive), self.data, rng)
        copies, entries = replays.unweighted(self.data)
        (replay,) = self.replay(copies, self.design.subset(entries), 1, rng)
        return replays.with_places(copies, replay.place)

    def simulate_places(self, n: int = 200, seed: int | None = None) -> np.ndarray:
        """Replicates by entries: `data.place` as in `n` calls of `simulate`, for checks of fit.

        Entries stay in the data's order, so each contest is played once whatever its weight.
        """
        check_count("n", n)
        played = self.replay(self.data, self.design, n, replays.generator(seed))
        return replays.entry_places(self.data, (replay.place for replay in played), n)

    def replay(
        self, data: Rankings, design: Design, n: int, rng: np.random.Generator
    ) -> Iterator[replays.Replay]:
        """Play contests among the fit's items `n` times over, under one draw each time."""
        return replays.replay(self.predictive_draws(), Lineups.of_data(data, design), n, rng)

    def item_estimates(self) -> np.ndarray:
        """The leaderboard's estimates in the data's order, up to a constant."""
        raise NotImplementedError

    def leaderboard_draws(self) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        """Draws by items of what the leaderboard ranks, each item's league, and the items."""
        self._lacks(
            "posterior of the leaderboard",
            "Ranks' probabilities, the reliability and the next contests need one: fit "
            + Option(model="BradleyTerry")
            + " with "
            + Option(method="nuts")
            + ".",
        )

    def _coming(
        self, frame: Any, predictive: PredictiveDraws | None = None
    ) -> tuple[NewEntries, PredictiveDraws]:
        predictive = predictive or self.predictive_draws()
        return tables.read(frame, predictive, self.data, self.design), predictive

    def _lacks(self, what: str, remedy: str) -> NoReturn:
        raise NotImplementedError
