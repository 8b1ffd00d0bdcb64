"""The posterior of the mixture: who is careful, and the strengths by those who are."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ConvergenceWarning, LimitError, ModelError, Option, warn
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.mixture import notes as mixture_notes
from bayesrank.models.mixture import verdicts
from bayesrank.models.mixture.evidence import evidence_table
from bayesrank.models.mixture.five_levels import five_level_logp
from bayesrank.models.mixture.kernels.kinds import CAREFUL, FORWARD, SEMI
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.outcomes import mixture_pairs, mixture_places
from bayesrank.models.mixture.panel import Panel
from bayesrank.models.mixture.prediction import davidson_shift, of_careful_referee, own_strengths
from bayesrank.models.mixture.widenings import agreement
from bayesrank.numerics.contests import Contests
from bayesrank.results.fit import Fit
from bayesrank.results.leaderboard import Standings, leaderboard
from bayesrank.results.loo import MOST_VALUES
from bayesrank.results.posterior import Posterior
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.replays import Replay, spread_draws
from bayesrank.results.tables import draws_table
from bayesrank.terms.design import Design
from bayesrank.terms.scores import side_predictor

MOST_CLASS_DRAWS = 2_000_000_000
_MOST_R_HAT_OF_PROBABILITIES = 1.05
# Past so many draws times sides, verdicts use thinned draws; a large panel's vary little by draw.
_MUCH_WORK, _ENOUGH_DRAWS = 5_000_000, 1000


def strength_names(tastes: int) -> list[str]:
    """The names, in a model and its trace, of each camp's strengths."""
    return ["strength", *(f"strength_{taste}" for taste in range(2, tastes + 1))]


def classes_of(model: Any, habit: bool) -> dict[int, str]:
    """The classes that have a share, by their positions in `CLASSES`."""
    present = np.flatnonzero([True, True, model.reversed, habit]).tolist()
    return {at: verdicts.CLASSES[at] for at in present}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixturePosterior(StrengthPosterior):
    """A sampled `PlackettLuceMixture`.

    Strengths are those of a careful referee of median sharpness, in the largest camp.
    Predictions are for a careful referee picked at random, of any camp, sharpness and taste.
    """

    p_class: np.ndarray
    """Careful, random, reversed and, where it has a share, habit; by referees."""
    p_taste: np.ndarray
    """Tastes by referees; a column sums to the chance that the referee is careful or reversed."""
    overlap: float
    """The probability that careful and random rankings have in common: 0 is none, 1 is all."""
    five_levels: bool = False
    """Whether sharpness had five levels, as in fits saved in format 1."""
    lognormal: bool = False
    """Whether sharpness was log-normal, as in older saved fits."""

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
        likelihood, position = fit._likelihood(data, design).merged()
        likelihood, count = fit._linearised(likelihood), likelihood.panel.count
        kinds, p_taste = np.zeros((5, len(count))), np.zeros((model.tastes, len(count)))
        common = np.zeros(len(count))
        work = fit.n_draws * model.tastes * len(likelihood.item)
        stride = max(min(work // _MUCH_WORK, fit.n_draws // _ENOUGH_DRAWS), 1)
        used = range(0, fit.n_draws, stride)
        for parameters in fit._parameters(likelihood, used):
            at, share = likelihood.evaluate(parameters), parameters.share
            kinds += at.kinds / len(used)
            p_taste += at.tastes / len(used)
            # Either ratio is that class's probability of the rankings, over the mixture's.
            common += np.minimum(at.kinds[CAREFUL] / share[CAREFUL], at.kinds[SEMI] / share[SEMI])
        p_class = _by_class(kinds)[: FORWARD + likelihood.habit]
        overlap = min(float(np.average(common, weights=count)) / len(used), 1.0)
        notes = [
            *mixture_notes.overlap_notes(overlap),
            *mixture_notes.direction_notes(p_class, count),
        ]
        if count @ (p_class[SEMI] > 0.5) > 1:
            p_value = agreement(likelihood, fit._mean_parameters(likelihood))
            notes += mixture_notes.agreement_notes(p_value)
        return replace(
            fit,
            p_class=p_class[:, position],
            p_taste=p_taste[:, position],
            overlap=overlap,
            notes=tuple(notes),
        )

    def referees(self, threshold: float = 0.5) -> pd.DataFrame:
        """For each referee, how likely it is that they ranked at random, in reverse or by habit.

        The `verdict` is "referee" unless one of those probabilities passes `threshold`. `agreement`
        is the share of their pairs that go the way of `strengths()`. With several tastes, `taste`
        is the likeliest camp and `p_taste` the chance of being in it.

        A fit that fails its checks gives everyone the verdict "referee". If its chains disagree
        widely, the probabilities are NaN too.
        """
        verdicts.check_threshold(threshold)
        doubts = np.zeros((len(verdicts.DOUBTS), self.p_class.shape[1]))
        doubts[: len(self.p_class) - 1] = self.p_class[SEMI:]
        verdict = verdicts.classes_at(self.p_class, threshold)
        if reason := verdicts.names_nobody(self):
            warn(reason, ConvergenceWarning)
            verdict[:] = verdicts.CLASSES[CAREFUL]
        if self._is_unusable:
            doubts[:] = np.nan
        columns = dict(zip(verdicts.DOUBTS, doubts, strict=True))
        columns["verdict"] = verdict
        if self.model.tastes > 1:
            columns |= {"taste": self.p_taste.argmax(axis=0) + 1, "p_taste": self.p_taste.max(0)}
        return verdicts.referee_table(self.data, columns, self._scores())

    def evidence(self, referee: Hashable) -> pd.DataFrame:
        return evidence_table(self.data, referee, self._scores())

    def shares(self, prob: float = 0.95) -> pd.DataFrame:
        """The share of each class among referees like these."""
        classes = classes_of(self.model, self.has("habit_share")).values()
        return draws_table(pd.Index(classes, name="class"), self.draws("share"), prob)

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
        """As for any fit, by one camp of careful referees; `taste` 1 is the largest.

        ``at={"referee": "r17"}`` gives the strengths by which that one referee ranks.
        """
        if taste not in range(1, self.model.tastes + 1):
            camps = f"this fit has camps 1 to {self.model.tastes}."
            raise ModelError(Option.named("taste") + f" is {taste!r}; {camps}")
        fit = self
        for key in ("referee", self.data.columns.referee or "referee"):
            if isinstance(at, Mapping) and key in at:
                if taste != 1:
                    raise ModelError("A referee has their own taste; leave out " + Option("taste"))
                fit, at = self._as_one_referee(at[key]), {n: at[n] for n in at if n != key}
        rows = Standings.of(fit, of, at, strength_names(int(taste))[-1])
        return leaderboard(fit, rows, prob, reference, scale, min_contests)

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

        Gives chains by draws by referees: 0 is careful, 1 a semi-referee, 2 reversed and 3 habit.
        """
        if self._is_unusable:
            raise ModelError(f"{verdicts.names_nobody(self)} Fit again with more draws.")
        likelihood = self._likelihood(self.data, self.design)
        if referees is not None:
            likelihood = likelihood.take(likelihood.panel.positions(referees))
        labels = likelihood.panel.labels
        if self.n_draws * len(labels) > MOST_CLASS_DRAWS:
            raise LimitError(
                f"{self.n_draws:,} draws of {len(labels):,} referees are more than "
                f"{MOST_CLASS_DRAWS:,} values; name fewer with " + Option("referees") + "."
            )
        rng, drawn = np.random.default_rng(seed), np.empty((self.n_draws, len(labels)), np.int8)
        for row, (_, kinds) in zip(drawn, self._evaluate(likelihood), strict=True):
            below = kinds[: len(self.p_class) - 1].cumsum(axis=0)
            row[:] = (below < rng.random(len(labels))).sum(axis=0)
        index = {
            dim: self.posterior.to_trace()["posterior"].coords[dim].values
            for dim in ("chain", "draw")
        }
        shape = (*map(len, index.values()), len(labels))
        coords = index | {"referee": labels.to_numpy()}
        return xr.DataArray(drawn.reshape(shape), coords, list(coords), name="class")

    def pointwise(self, data: Rankings, design: Design) -> tuple[Iterator[np.ndarray], np.ndarray]:
        """The log-likelihood of all of each referee's contests, in bounded memory.

        Gives blocks of draws by distinct referees, and each referee's column among them, in the
        order of `Panel.of`. Every referee counts as new, even one who is in the fitted data.
        """
        likelihood, column = self._likelihood(data, design).merged()
        n = len(likelihood.panel)
        parts = np.array_split(np.arange(n), min(n * self.n_draws // MOST_VALUES + 1, n))
        blocks = (self._evaluate(likelihood.take(part)) for part in parts)
        return (np.array([logp for logp, _ in block]) for block in blocks), column

    def units(self) -> tuple[pd.Index, np.ndarray]:
        panel = Panel.of(self.data, Contests.of(self.data))
        return panel.labels, panel.count

    @property
    def likelihood(self) -> Likelihood:
        """Predictions draw close pairs more often, as Davidson does, and as often in all."""
        fitted = GumbelLikelihood.of(self)
        if self.five_levels or fitted.log_draw is None:
            return fitted
        contests, scores = Contests.of(self.data), self._scores()
        first, weight = contests.starts[:-1][contests.can_draw], contests.weight[contests.can_draw]
        spread = np.sqrt(2) * self._draws_or("personal_sd", np.zeros(())).mean()
        lead = np.random.default_rng(0).normal(scores[first] - scores[first + 1], spread)
        shift = davidson_shift(float(fitted.log_draw.mean()), lead, weight)
        return replace(fitted, log_draw=fitted.log_draw + shift)

    def predictive_draws(self) -> PredictiveDraws:
        return of_careful_referee(
            super().predictive_draws(),
            [self.draws(name) for name in strength_names(self.model.tastes)],
            self._draws_or("taste_share", np.ones(1)),
            self._draws_or("sharpness_sd", np.zeros(())),
            self._draws_or("personal_sd", np.zeros(())),
            self.lognormal,
        )

    def replay(
        self, data: Rankings, design: Design, n: int, rng: np.random.Generator
    ) -> Iterator[Replay]:
        """The fitted panel again, so with its careless referees; classes are drawn afresh."""
        likelihood = self._likelihood(data, design, repeats=False)
        panel, contests, shown = likelihood.panel, likelihood.panel.contests, likelihood.shown
        cell = likelihood.deviations.cell if self.model.personal else likelihood.filter.cell
        layout = cell, shown, panel.referee, contests.row, contests.starts, contests.can_draw
        for parameters in self._parameters(likelihood, spread_draws(self.n_draws, n, rng)):
            place = mixture_places(rng, parameters, *layout)
            yield Replay(place, partial(mixture_pairs, parameters, contests.row, shown))

    @property
    def _is_unusable(self) -> bool:
        """Whether the chains are too far apart even for a probability to be given."""
        r_hat = self.posterior.figures().get("r_hat", 1.0)
        return r_hat > _MOST_R_HAT_OF_PROBABILITIES and bool(verdicts.names_nobody(self))

    def _as_one_referee(self, referee: Hashable) -> Self:
        """The fit, with that referee's own strengths in place of the largest camp's."""
        likelihood = self._likelihood(self.data, self.design)
        likelihood = self._linearised(likelihood.take(likelihood.panel.positions([referee])))
        camps = np.stack([self.draws(name) for name in strength_names(self.model.tastes)], axis=1)
        mean, draws = self._mean_parameters(likelihood), self._parameters(likelihood)
        trace = self.posterior.to_trace()
        strength = trace["posterior"].data_vars["strength"]
        own = own_strengths(likelihood, camps, mean, draws).reshape(strength.shape)
        trace["posterior"]["strength"] = strength.copy(data=own)
        return replace(self, posterior=SampledPosterior(trace))

    def _scores(self) -> np.ndarray:
        """Per entry, its mean score in the largest camp."""
        effects = self._draws_or("effect", np.empty(0)).mean(axis=0)
        predictor = side_predictor(self.data, self.design)
        return predictor.scores(np.append(self.mean("strength"), effects))

    def _likelihood(self, data: Rankings, design: Design, repeats: bool = True) -> PanelLikelihood:
        """Without `repeats`, a weighted contest stays one, and there are no personal deviations."""
        model = self.model if repeats else replace(self.model, personal=False)
        has = self.has("habit_share"), self.has("log_draw")
        return replace(PanelLikelihood.of(model, data, design, *has), lognormal=self.lognormal)

    def _linearised(self, likelihood: PanelLikelihood) -> PanelLikelihood:
        return likelihood.linearised(self._mean_parameters(likelihood))

    def _evaluate(self, likelihood: PanelLikelihood) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Draw by draw, each referee's log-probability, and their probability of each kind."""
        likelihood = self._linearised(likelihood)
        for parameters in self._parameters(likelihood):
            if self.five_levels:
                yield five_level_logp(likelihood.panel, parameters)
            else:
                yield likelihood.evaluate(parameters)[:2]

    def _parameters(
        self, likelihood: PanelLikelihood, draws: Iterable[int] | None = None
    ) -> Iterator[Parameters]:
        values = self._parameter_draws()
        for draw in range(self.n_draws) if draws is None else draws:
            yield _parameters(likelihood, [each[draw] for each in values])

    def _mean_parameters(self, likelihood: PanelLikelihood) -> Parameters:
        return _parameters(likelihood, [each.mean(axis=0) for each in self._parameter_draws()])

    def _parameter_draws(self) -> list[np.ndarray]:
        """Each camp's strengths, the effects, and the rest of `Parameters`."""
        share = np.zeros((self.n_draws, 5))
        share[:, list(classes_of(self.model, self.has("habit_share")))] = self.draws("share")
        backward = self._draws_or("habit_backward", np.zeros(()))
        share[:, FORWARD:] = share[:, [FORWARD]] * np.column_stack([1 - backward, backward])
        return [
            *map(self.draws, strength_names(self.model.tastes)),
            self._draws_or("effect", np.empty(0)),
            share,
            self._draws_or("taste_share", np.ones(1)).copy(),
            *(self._draws_or(name, np.zeros(())) for name in Parameters._fields[3:]),
        ]

    def _draws_or(self, name: str, fixed: np.ndarray) -> np.ndarray:
        if self.has(name):
            return self.draws(name)
        return np.broadcast_to(fixed, (self.n_draws, *fixed.shape))


def _parameters(likelihood: PanelLikelihood, values: list[Any]) -> Parameters:
    *camps, effects = values[:-5]
    return Parameters(likelihood.scores(camps, effects), *values[-5:])


def _by_class(kinds: np.ndarray) -> np.ndarray:
    """Join the two habits."""
    return np.vstack([kinds[:FORWARD], kinds[FORWARD:].sum(axis=0)])
