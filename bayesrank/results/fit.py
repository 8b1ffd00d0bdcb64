"""What every fit answers, and what it says when it cannot."""

import importlib
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.data.table import contests_in
from bayesrank.errors import ModelError, Option
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.results.chances import chance_table
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.next_contests import next_contests
from bayesrank.results.prediction.methods import Predicting
from bayesrank.results.prediction.replays import generator
from bayesrank.results.reliability import contests_needed, reliability
from bayesrank.results.tables import draws_table
from bayesrank.terms.design import Design
from bayesrank.text import label, prose

if TYPE_CHECKING:
    import xarray as xr
    from arviz_stats.utils import ELPDData


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Predicting):
    """A model fitted to data. Tables have 95% intervals unless `prob` says otherwise."""

    model: Any
    """The specification that was fitted."""
    data: Rankings
    design: Design
    method: str
    notes: tuple[str, ...] = ()
    """Limits on what the fit can say; each is given as a warning, and is in `diagnose()`."""
    choices: tuple[str, ...] = ()
    """What the fit chose for itself, such as a wider model, and why; a sentence each."""
    automatic: tuple[str, ...] = ()
    """The options that were left for the fit to decide, "method" among them."""
    seconds: float = 0.0
    """The time that the whole call to `fit` took."""

    has_posterior: ClassVar[bool] = False
    unit: ClassVar[str] = "contest"
    """What the likelihood takes as independent: the contest, or the referee."""

    def __repr__(self) -> str:
        lines = [self.title]
        if self.design.effect_names or self.design.groups:
            lines.append(self.effects().rename(label).to_string(float_format="{:.3g}".format))
        return prose("\n\n".join([*lines, repr(self.diagnose())]))

    @property
    def fitted_by(self) -> Any:
        """The `Method` that `method` names."""
        return self.model.methods[self.method]

    @property
    def likelihood(self) -> Likelihood:
        """The likelihood, with the fitted values of its own parameters."""
        return self.model.family()

    @property
    def n_draws(self) -> int:
        """The number of draws, over all chains; a point estimate is one."""
        return 1

    def has(self, name: str) -> bool:
        """Whether the fit holds a variable, under the name that `build()` gives it."""
        return False

    def draws(self, name: str) -> np.ndarray:
        """A variable's draws, along the first axis."""
        raise KeyError(name)

    def mean(self, name: str) -> np.ndarray:
        """A variable's estimate."""
        raise KeyError(name)

    @property
    def title(self) -> str:
        name, formula = type(self.model).__name__, self.model.formula
        sizes = f"{self.data.n_items:,} items in {contests_in(self.data.weight)}"
        return f"{name}({formula and repr(formula)}), by {self.method}: {sizes}"

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        """What each term does to an entry's score, with its role; and the SD of each group."""
        raise NotImplementedError

    def fading(self, prob: float = 0.95) -> pd.DataFrame:
        """By range of places, the factor on the scores in filling them. Below 1, they are noisier.

        A fit without fading has one row, with a factor of 1.
        """
        draws = self.likelihood.fading()
        return draws_table(draws.columns.rename("places"), draws.to_numpy(), prob)

    def win_chances(self, prob: float = 0.95) -> pd.DataFrame:
        """Each effect as the chance of beating a rival who is equal but for one step in its term.

        Returns
        -------
        DataFrame
            By term. `contrast` says in words how the entry differs from its rival, and `step` by
            how much: the gap between a term's two values or, if it has more, a round number near
            its SD within contests. `chance`, from `lower` to `upper`, leaves draws aside and
            takes noise as typical. `change` is `chance` less one half.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(games=10, seed=1)
        >>> fit = br.ConditionalPairwise("x1").fit(data, method="mle")
        >>> bool(fit.win_chances().loc["x1", "lower"] > 0.5)
        True
        """
        return chance_table(self.effects(prob), self.design, *self.typical_likelihood())

    def typical_likelihood(self) -> tuple[Likelihood, float]:
        """The likelihood at its mean parameters, and the scale of a typical side's noise."""
        side = None if self.data is None else self.data.side
        return self.likelihood.typical(1 if side is None else float(np.median(np.bincount(side))))

    def strengths(
        self,
        of: str = "item",
        prob: float = 0.95,
        *,
        at: Mapping[str, Any] | None = None,
        reference: Hashable | None = None,
        scale: str | None = None,
        min_contests: int = 0,
    ) -> pd.DataFrame:
        """The leaderboard, best first: each item with its latest traits, and conditions equal.

        Parameters
        ----------
        of : str
            "item", or a group whose levels to rank.
        prob : float
            The probability within each interval.
        at : dict, optional
            A context, such as ``{"surface": "Clay"}``, for terms and groups that cross the items
            with those columns. By default, the average over contexts. With `drift`, its column
            sets the time, by default the last; only the items active then hold ranks.
        reference : optional
            Give differences from this item, not from the average one, and `p_better`: the
            probability of being above it.
        scale : {"elo"}, optional
            Elo points, on which a draw is half a win and the average item has 1000.
        min_contests : int
            Rank only those with this many contests.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(players=6, games=40, seed=1)
        >>> table = br.BradleyTerry().fit(data, "mle").strengths(reference="p1", scale="elo")
        >>> float(table.loc["p1", "estimate"])
        0.0
        """
        self._lacks("strengths", "Fit " + Option(model="BradleyTerry") + ".")

    def reliability(self, prob: float = 0.95) -> pd.Series:
        """The squared correlation to expect between the leaderboard and the true strengths.

        It is taken draw by draw, within the largest league, so adaptive pairing cannot inflate it.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(players=30, games=20, matchmaking="random", seed=1)
        >>> bool(br.BradleyTerry().fit(data, "laplace").reliability()["estimate"] > 0.9)
        True
        """
        draws, league, items = self.leaderboard_draws()
        estimates = self.item_estimates()[self.data.items.get_indexer(items)]
        return reliability(estimates[league == 0], draws[:, league == 0], prob)

    def contests_needed(self, target: float = 0.8) -> int:
        """About how many more contests like these would bring `reliability()` up to a target."""
        return contests_needed(self.reliability()["estimate"], self.data.weight.sum(), target)

    def next_contests(
        self, n: int, size: int = 2, top: int | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """The `n` contests of `size` items that would tell most: a row per `contest` and `item`.

        They aim at all strengths or, given `top`, at who is among that many best. The contests,
        and the items within each, come in random order.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(players=30, games=5, matchmaking="random", seed=1)
        >>> br.BradleyTerry().fit(data, "laplace").next_contests(10, top=3, seed=1).shape
        (20, 2)
        """
        draws, _, items = self.leaderboard_draws()
        draws = draws * self.likelihood.log_odds_per_unit
        return next_contests(items, draws, n, size, top, generator(seed))

    def history(
        self, items: Any = None, prob: float = 0.95, *, scale: str | None = None
    ) -> pd.DataFrame:
        """How strengths have drifted: a row per item and time at which it played.

        Each `estimate`, from `lower` to `upper`, is measured from the average of the items that
        were active then, as in ``strengths(at=)``. It uses later results too.

        Parameters
        ----------
        items : optional
            One item, or a list; by default, all.
        prob, scale
            As for `strengths`.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.drifting(seed=1)
        >>> list(br.BradleyTerry(drift="date").fit(data, "laplace").history("p1"))
        ['item', 'time', 'estimate', 'lower', 'upper']
        """
        example = Option(drift="date")
        self._lacks("history", "Its strengths do not change; fit a model with " + example + ".")

    def heterogeneity(self, prob: float = 0.95) -> Any:
        """Say whether the items differ in noise at all; `strengths()` says who is erratic."""
        if not self.has("noise_sd"):
            self._lacks(
                "estimate of differences in noise",
                "Fit "
                + Option(model="Thurstone")
                + " with "
                + Option(heterogeneous=True)
                + " and "
                + Option(method="nuts")
                + ".",
            )
        return self.model.heterogeneity(self, prob)

    def referees(self, threshold: float = 0.5) -> pd.DataFrame:
        """For each referee, how likely it is that they ranked at random, in reverse or by habit."""
        self._lacks("verdicts on referees", "Fit " + Option(model="PlackettLuceMixture") + ".")

    def evidence(self, referee: Hashable) -> pd.DataFrame:
        """A referee's rankings beside the panel's order, the most surprising first.

        Returns
        -------
        DataFrame
            By contest: their `ranking`; the `panel`'s order of the same items; the order `shown`,
            if the data record it; `agreement`, the share of their pairs that go the panel's way;
            and `surprise`, the log of how much likelier the ranking is by chance than by the panel.
        """
        self._lacks("evidence on referees", "Fit " + Option(model="PlackettLuceMixture") + ".")

    def loo(self) -> "ELPDData":
        """ArviZ's leave-one-out estimate of predictive accuracy."""
        self._lacks(
            "leave-one-out score", "It needs a posterior: fit with " + Option(method="nuts") + "."
        )

    def diagnose(self) -> Diagnosis:
        """Say whether the fit can be trusted."""
        found = self._diagnose()
        return replace(found, notes=(*self.notes, *found.notes), choices=self.choices)

    @property
    def idata(self) -> "xr.DataTree":
        """The posterior draws, for ArviZ."""
        self._lacks("posterior draws", "Fit with " + Option(method="nuts") + ".")

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood."""
        self._lacks("maximised log-likelihood", "Fit with " + Option(method="mle") + ".")

    def update(
        self,
        new_data: Rankings,
        *,
        seed: int | None = None,
        draws: int | None = None,
        tune: int | None = None,
        chains: int | None = None,
        cores: int | None = None,
        progress: bool | None = None,
    ) -> "Fit":
        """Give a new fit of this one's contests and some more, equal to a fresh fit of them all.

        "laplace" starts from this fit; other methods start afresh. What was left to the fit, such
        as an "auto" option, is decided again. The other arguments are those of `fit`.

        Examples
        --------
        >>> import bayesrank as br
        >>> old = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> new = br.Rankings.from_orderings([["d", "a"], ["b", "d"]])
        >>> br.BradleyTerry().fit(old, "laplace").update(new).data
        <Rankings: 4 contests, 4 items, 10 entries>
        """
        settings = {"seed": seed, "draws": draws, "tune": tune, "chains": chains, "cores": cores}
        return self.model.updated(self, new_data, settings | {"progress": progress})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its data, to one netCDF file for `bayesrank.load` or ArviZ.

        The file appears whole or not at all, and replaces any of that name.
        """
        # HDF5 is slow to import, and most point fits are never saved.
        importlib.import_module("bayesrank.storage.netcdf").save(self, path)

    def report(self, path: str | os.PathLike[str] | None = None, title: str | None = None) -> str:
        """Give the fit as one self-contained HTML page, with its findings in plain words first.

        Given a path, also write the page there; the file appears whole or not at all. The
        title is by default the name of the data's file.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(games=10, seed=1)
        >>> fit = br.ConditionalPairwise("x1").fit(data, method="mle")
        >>> "goes with better results" in fit.report()
        True
        """
        from bayesrank.report.of_fit import fit_report

        return fit_report(self, path, title)

    def _repr_html_(self) -> str:
        from bayesrank.report.in_notebook import fit_cell

        return fit_cell(self)

    def _diagnose(self) -> Diagnosis:
        return Diagnosis("The estimate converged.")

    def _with_roles(self, effects: pd.DataFrame) -> pd.DataFrame:
        """Label a table of the formula's terms, and then of the groups' SDs."""
        roles = [*self.design.roles.names, *(term.role for term in self.design.groups)]
        effects = effects.assign(role=pd.array(roles, dtype=str))
        effects.index = effects.index.rename("term")
        return effects.assign(scale="winning") if self.likelihood.n_steps > 1 else effects

    def _lacks(self, what: str, remedy: str) -> NoReturn:
        name = type(self.model).__name__
        raise ModelError(f"A {name} fit by {self.method} has no {what}. " + remedy)
