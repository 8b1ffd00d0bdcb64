"""The posterior of the mixture: who is careful, and the strengths by those who are."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayesrank.data.rankings import Rankings
from bayesrank.errors import LimitError, ModelError, Option, listing
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.mixture import notes as mixture_notes
from bayesrank.models.mixture import verdicts
from bayesrank.models.mixture.kernels.mixture import CAREFUL, REVERSED, SEMI, components, mixture
from bayesrank.models.mixture.kernels.outcomes import mixture_places
from bayesrank.models.mixture.kernels.panel import Panel, sharpness_nodes
from bayesrank.models.mixture.prediction import of_careful_referee
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results.fit import Fit
from bayesrank.results.leaderboard import Standings, leaderboard
from bayesrank.results.loo import MOST_VALUES
from bayesrank.results.posterior import Posterior
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.replays import Replay, spread_draws
from bayesrank.results.tables import draws_table
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out

MOST_CLASS_DRAWS = 2_000_000_000


def strength_names(tastes: int) -> list[str]:
    """The names, in a model and its trace, of each camp's strengths."""
    return ["strength", *(f"strength_{taste}" for taste in range(2, tastes + 1))]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixturePosterior(StrengthPosterior):
    """A sampled `PlackettLuceMixture`.

    Strengths are those of a careful referee of median sharpness, in the largest camp.
    Predictions are for a careful referee picked at random, of any camp and sharpness.
    """

    p_class: np.ndarray
    """Classes by referees."""
    p_taste: np.ndarray
    """Tastes by referees; a column sums to the chance that the referee is not random."""
    overlap: float
    """The probability that careful and random rankings have in common: 0 is none, 1 is all."""

    unit: ClassVar[str] = "referee"

    @classmethod
    def of(cls, model: Any, data: Rankings, design: Design, posterior: Posterior) -> Self:
        """Average each referee's conditional class probabilities over the draws."""
        none = np.empty((0, 0))
        fit = cls(
            model=model,
            data=data,
            design=design,
            posterior=posterior,
            p_class=none,
            p_taste=none,
            overlap=1,
        )
        panel, predictor = fit._lay_out(data, design)
        panel, position = panel.merged()
        p_class, p_taste = np.zeros((3, len(panel))), np.zeros((model.tastes, len(panel)))
        common = np.zeros(len(panel))
        draws = zip(fit._evaluate(panel, predictor), fit.draws("share"), strict=True)
        for (_, classes, tastes, *_), share in draws:
            p_class[: len(classes)] += classes
            p_taste += tastes
            # Either ratio is that class's probability of the rankings, over the mixture's.
            common += np.minimum(classes[CAREFUL] / share[CAREFUL], classes[SEMI] / share[SEMI])
        fit = replace(
            fit,
            p_class=p_class[:, position] / fit.n_draws,
            p_taste=p_taste[:, position] / fit.n_draws,
            overlap=min(float(np.average(common, weights=panel.count)) / fit.n_draws, 1.0),
        )
        return replace(fit, notes=fit._limits())

    def referees(self, threshold: float = 0.5) -> pd.DataFrame:
        """For each referee, how likely it is that they ranked at random or in reverse.

        The `verdict` is "referee" unless one of those probabilities passes `threshold`. With
        several tastes, `taste` is the likeliest camp and `p_taste` the chance of being in it.
        """
        verdicts.check_threshold(threshold)
        _, semi, reverse = self.p_class
        suspected = np.where(reverse > semi, REVERSED, SEMI)
        verdict = np.where(np.maximum(semi, reverse) > threshold, suspected, CAREFUL)
        columns = {"p_semi": semi, "p_reversed": reverse}
        columns["verdict"] = np.array(verdicts.CLASSES)[verdict]
        if self.model.tastes > 1:
            columns |= {"taste": self.p_taste.argmax(axis=0) + 1, "p_taste": self.p_taste.max(0)}
        return verdicts.referee_table(self.data, columns)

    def shares(self, prob: float = 0.95) -> pd.DataFrame:
        """The share of each class among referees like these."""
        draws = self.draws("share")
        return draws_table(pd.Index(verdicts.CLASSES[: draws.shape[1]], name="class"), draws, prob)

    def tastes(self, prob: float = 0.95) -> pd.DataFrame:
        """The share of each camp among those who do not rank at random, largest first."""
        camps = pd.RangeIndex(1, self.model.tastes + 1, name="taste")
        return draws_table(camps, self._draws_or("taste_share", np.ones(1)), prob)

    def strengths(
        self,
        of: str = "item",
        prob: float = 0.95,
        taste: int = 1,
        *,
        at: Mapping[str, Any] | None = None,
        reference: Hashable | None = None,
        scale: str | None = None,
        min_contests: int = 0,
    ) -> pd.DataFrame:
        """As for any fit, by one camp of careful referees; `taste` 1 is the largest."""
        if taste not in range(1, self.model.tastes + 1):
            camps = f"this fit has camps 1 to {self.model.tastes}."
            raise ModelError(Option.named("taste") + f" is {taste!r}; {camps}")
        rows = Standings.of(self, of, at, strength_names(int(taste))[-1])
        return leaderboard(self, rows, prob, reference, scale, min_contests)

    def rank_moves(self, trusting: Fit | None = None) -> pd.DataFrame:
        """Each item's rank here and in a fit that trusts everyone; a positive `move` is upward.

        Without `trusting`, this samples the matching `BradleyTerry`, from a fixed seed.
        """
        if trusting is None:
            trusting = self.model.trusting_everyone().fit(self.data, seed=0)
        return verdicts.rank_moves(self.strengths(), trusting.strengths())

    def class_draws(
        self, referees: Sequence[Any] | None = None, seed: int | None = None
    ) -> xr.DataArray:
        """Draw the class of every referee, or of those named, once for each posterior draw.

        Gives chains by draws by referees: 0 is careful, 1 a semi-referee and 2 reversed.
        """
        panel, predictor = self._lay_out(self.data, self.design)
        if referees is not None:
            named = pd.Index([referees] if np.isscalar(referees) else list(referees))
            if len(unknown := named.difference(panel.labels)):
                raise ModelError(
                    f"No referee is named {listing(unknown)}; they are {listing(panel.labels)}."
                )
            panel = panel.take(panel.labels.get_indexer_for(named))
        if self.n_draws * len(panel) > MOST_CLASS_DRAWS:
            raise LimitError(
                f"{self.n_draws:,} draws of {len(panel):,} referees are more than "
                f"{MOST_CLASS_DRAWS:,} values; name fewer with " + Option("referees") + "."
            )
        rng, drawn = np.random.default_rng(seed), np.empty((self.n_draws, len(panel)), np.int8)
        for row, (_, classes, *_) in zip(drawn, self._evaluate(panel, predictor), strict=True):
            row[:] = (classes[:-1].cumsum(axis=0) < rng.random(len(panel))).sum(axis=0)
        index = {
            dim: self.posterior.to_trace()["posterior"].coords[dim].values
            for dim in ("chain", "draw")
        }
        shape = (*map(len, index.values()), len(panel))
        coords = index | {"referee": panel.labels.to_numpy()}
        return xr.DataArray(drawn.reshape(shape), coords, list(coords), name="class")

    def pointwise(self, data: Rankings, design: Design) -> tuple[Iterator[np.ndarray], np.ndarray]:
        """The log-likelihood of all of each referee's contests, in bounded memory.

        Gives blocks of draws by distinct referees, and each referee's column among them, in the
        order of `Panel.of`. Every referee counts as new, even one who is in the fitted data.
        """
        panel, predictor = self._lay_out(data, design)
        panel, column = panel.merged()
        parts = np.array_split(np.arange(len(panel)), len(panel) * self.n_draws // MOST_VALUES + 1)
        return (self._referee_logp(panel.take(part), predictor) for part in parts), column

    def units(self) -> tuple[pd.Index, np.ndarray]:
        panel = Panel.of(self.data, Contests.of(self.data))
        return panel.labels, panel.count

    def predictive_draws(self) -> PredictiveDraws:
        return of_careful_referee(
            super().predictive_draws(),
            [self.draws(name) for name in strength_names(self.model.tastes)],
            self._draws_or("taste_share", np.ones(1)),
            self._draws_or("sharpness_sd", np.zeros(())),
            sharpness_nodes(self.model.sharpness),
        )

    def replay(
        self, data: Rankings, design: Design, n: int, rng: np.random.Generator
    ) -> Iterator[Replay]:
        """The fitted panel again, so with its careless referees; classes are drawn afresh."""
        panel, predictor = self._lay_out(data, design)
        contests, nodes = panel.contests, sharpness_nodes(self.model.sharpness)
        arrays = (nodes, panel.referee, contests.row, contests.starts, contests.can_draw)
        for parameters in self._parameters(predictor, spread_draws(self.n_draws, n, rng)):
            scores, share, taste_share, sharpness_sd, log_draw = parameters
            place = mixture_places(rng, scores, share, taste_share, sharpness_sd, log_draw, *arrays)
            kinds = components(share, taste_share, sharpness_sd, nodes)
            yield Replay(place, partial(_pairs, scores[:, contests.row], kinds))

    def _lay_out(self, data: Rankings, design: Design) -> tuple[Panel, Predictor]:
        contests, predictor = lay_out(data, design, draws=self.has("log_draw"))
        return Panel.of(data, contests), predictor

    def _referee_logp(self, panel: Panel, predictor: Predictor) -> np.ndarray:
        rows, row = np.unique(panel.contests.row, return_inverse=True)
        panel = replace(panel, contests=replace(panel.contests, row=row.astype(np.int32)))
        return np.array([logp for logp, *_ in self._evaluate(panel, predictor.take(rows))])

    def _evaluate(self, panel: Panel, predictor: Predictor) -> Iterator[tuple[np.ndarray, ...]]:
        """The outputs of the `mixture` kernel, draw by draw."""
        fixed = sharpness_nodes(self.model.sharpness), *panel.arrays
        for parameters in self._parameters(predictor, range(self.n_draws)):
            yield mixture(*parameters, *fixed)

    def _parameters(self, predictor: Predictor, draws: Iterable[int]) -> Iterator[Any]:
        """The first arguments of the `mixture` kernel, for each of some draws."""
        camps = [self.draws(name) for name in strength_names(self.model.tastes)]
        effects = self._draws_or("effect", np.empty(0))
        others = (
            self.draws("share").copy(),
            self._draws_or("taste_share", np.ones(1)).copy(),
            self._draws_or("sharpness_sd", np.zeros(())),
            self._draws_or("log_draw", np.zeros(())),
        )
        for draw in draws:
            scores = [predictor.scores(np.concatenate([own[draw], effects[draw]])) for own in camps]
            yield np.array(scores), *(values[draw] for values in others)

    def _draws_or(self, name: str, fixed: np.ndarray) -> np.ndarray:
        if self.has(name):
            return self.draws(name)
        return np.broadcast_to(fixed, (self.n_draws, *fixed.shape))

    def _limits(self) -> tuple[str, ...]:
        count = Panel.of(self.data, Contests.of(self.data)).count
        return (
            *mixture_notes.overlap_notes(self.overlap),
            *mixture_notes.direction_notes(self.p_class, count),
            *mixture_notes.agreement_notes(self.data, self.p_class[SEMI], self.model.tastes),
        )


def _pairs(
    scores: np.ndarray, kinds: tuple[np.ndarray, ...], first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lead as the largest camp sees it, and the chance over all kinds of referee."""
    _, taste, _, factor, log_prior = kinds
    leads = scores[:, first] - scores[:, second]
    win, _ = GumbelLikelihood().pair_chances(factor[:, None] * leads[taste], 1.0)
    return leads[0], np.exp(log_prior) @ win
