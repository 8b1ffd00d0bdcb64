"""The methods by which a fit with strengths predicts."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.results.prediction import replays as predict_rankings
from bayesrank.results.prediction import tables as predict
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.entries import NewEntries
from bayesrank.results.prediction.lineups import Lineups
from bayesrank.terms.design import Design


class Predicting:
    """A part of `Fit`. A model with strengths gives `belief`, and gets the rest."""

    data: Rankings
    design: Design

    def belief(self) -> PredictiveDraws:
        """The draws that predictions are averaged over."""
        self._lacks("strengths to predict from", "Fit BradleyTerry or Thurstone.")

    def predict(self, frame: Any, top: int | None = None) -> pd.DataFrame:
        """Each entry's chances in coming contests, averaged over what the fit is unsure of.

        Parameters
        ----------
        frame : pandas or Polars DataFrame, or list
            A row per entry, under the column names of the fitted data; one contest if there is
            no column for it. A list of items is one contest, with all else equal.
        top : int, optional
            Also give `p_top`, the chance of finishing in this many first places.

        Returns
        -------
        DataFrame
            Indexed as the frame. `p_win` is the chance of an outright win, and `p_draw`, where
            draws were fitted, that of a draw in a contest of two. Team-mates show their side's
            chances. `new` marks an unseen item or level; it is drawn from the population.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(players=12, games=10, seed=1)
        >>> fit = br.BradleyTerry("x1").fit(data, seed=1)
        >>> race = pd.DataFrame({"item": [*data.items[:2], "rookie"], "x1": [0.0, 1.0, 0.5]})
        >>> fit.predict(race, top=2)["new"].tolist()
        [False, False, True]
        """
        return predict.prediction(*self._coming(frame), top)

    def head_to_head(self, frame: Any = None) -> pd.DataFrame:
        """The chance that each row would beat each column in a contest of two.

        Parameters
        ----------
        frame : list, or pandas or Polars DataFrame, optional
            Items, which meet with all else equal; by default all, best first. Or the entries of
            one contest, each of which keeps its covariates, groups and team.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().fit(data, seed=1).head_to_head().index[0]
        'a'
        """
        belief = self.belief()
        if frame is None:
            best_first = np.argsort(-belief.strength.draws.mean(axis=0), kind="stable")
            frame = self.data.items[best_first]
        return predict.head_to_head(*self._coming(frame, belief))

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
        >>> br.BradleyTerry().fit(data, seed=1).rank_probabilities(top=2).shape
        (3, 2)
        """
        if frame is not None:
            return predict.place_table(*self._coming(frame), top)
        return predict.leaderboard_table(self._leaderboard_draws(), self.data.items, top)

    def simulate(self, frame: Any = None, seed: int | None = None) -> Rankings:
        """Play the fitted contests again, or coming ones, under one draw from the posterior.

        A fitted contest of three or more keeps its number of unranked entries, and the sizes and
        places of its ties. One of weight 5 is played five times.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().fit(data, seed=1).simulate(seed=1)
        <Rankings: 2 contests, 3 items, 6 entries>
        """
        rng, belief = predict_rankings.generator(seed), self.belief()
        if frame is not None:
            return predict_rankings.play(*self._coming(frame, belief), self.data, rng)
        copies, entries = predict_rankings.unweighted(self.data)
        (place,) = self._replicates(belief, copies, self.design.subset(entries), 1, rng)
        return predict_rankings.with_places(copies, place)

    def simulate_places(self, n: int = 200, seed: int | None = None) -> np.ndarray:
        """Replicates by entries: `data.place` as in `n` calls of `simulate`, for checks of fit.

        Entries stay in the data's order, so each contest is played once whatever its weight.
        """
        predict.check_count("n", n)
        rng = predict_rankings.generator(seed)
        replicates = self._replicates(self.belief(), self.data, self.design, n, rng)
        return predict_rankings.entry_places(self.data, replicates, n)

    def _coming(
        self, frame: Any, belief: PredictiveDraws | None = None
    ) -> tuple[NewEntries, PredictiveDraws]:
        belief = belief or self.belief()
        return predict.read(frame, belief, self.data, self.design), belief

    def _replicates(
        self,
        belief: PredictiveDraws,
        data: Rankings,
        design: Design,
        n: int,
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """A full order of each contest's sides, `n` times over."""
        return predict_rankings.side_places(belief, Lineups.of_data(data, design), n, rng)

    def _leaderboard_draws(self) -> np.ndarray:
        self._lacks(
            "probabilities of ranks on the leaderboard",
            'They need a posterior of strengths: fit BradleyTerry or Thurstone with method="nuts".',
        )

    def _lacks(self, what: str, remedy: str = "") -> NoReturn:
        raise NotImplementedError
