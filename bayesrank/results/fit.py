"""What every fit answers, and what it says when it cannot."""

import importlib
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError
from bayesrank.results.chances import chance_table
from bayesrank.results.prediction.draws import Noise
from bayesrank.results.prediction.methods import Predicting
from bayesrank.terms.design import Design

if TYPE_CHECKING:
    import xarray as xr
    from arviz_stats.utils import ELPDData


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """A verdict on a fit, in plain words."""

    summary: str
    """What was checked, with the figures."""
    problems: tuple[str, ...] = ()
    """Reasons not to trust the numbers, each with a remedy."""
    notes: tuple[str, ...] = ()
    """Limits on what these data or this method can say."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        verdict = "The checks pass." if self.ok else "Do not rely on this fit yet."
        return "\n".join([f"{verdict} {self.summary}", *self.problems, *self.notes])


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
    seconds: float = 0.0
    """The time that the whole call to `fit` took."""

    def __repr__(self) -> str:
        lines = [self.title]
        if self.design.effect_names or self.design.groups:
            lines.append(self.effects().to_string(float_format="{:.3g}".format))
        return "\n\n".join([*lines, repr(self.diagnose())])

    @property
    def title(self) -> str:
        name, formula = type(self.model).__name__, self.model.formula
        sizes = f"{self.data.n_items:,} items in {self.data.n_contests:,} contests"
        return f"{name}({formula and repr(formula)}), by {self.method}: {sizes}"

    def effects(self, prob: float = 0.95) -> pd.DataFrame:
        """What each term does to an entry's score, and the SD of each group's effects."""
        self._lacks("effects")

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
        return chance_table(self.effects(prob), self.design, self.data, self.noise_model())

    def noise_model(self) -> Noise:
        """The luck that turns scores into an order."""
        raise NotImplementedError

    def strengths(self, of: str = "item", prob: float = 0.95) -> pd.DataFrame:
        """The items, or the levels of the group named, best first and centred on zero."""
        self._lacks("strengths", "Fit BradleyTerry or Thurstone.")

    def referees(self, threshold: float = 0.5) -> pd.DataFrame:
        """For each referee, how likely it is that they ranked at random or in reverse."""
        self._lacks("verdicts on referees", "Fit PlackettLuceMixture.")

    def loo(self) -> "ELPDData":
        """ArviZ's leave-one-out estimate of predictive accuracy."""
        self._lacks("leave-one-out score", 'It needs a posterior: fit with method="nuts".')

    def diagnose(self) -> Diagnosis:
        """Say whether the fit can be trusted."""
        return Diagnosis("The estimate converged.", notes=self.notes)

    @property
    def idata(self) -> "xr.DataTree":
        """The posterior draws, for ArviZ."""
        self._lacks("posterior draws", 'Fit with method="nuts".')

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood."""
        self._lacks("maximised log-likelihood", 'Fit with method="mle".')

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its data, to one netCDF file for `bayesrank.load` or ArviZ.

        The file appears whole or not at all, and replaces any of that name.
        """
        # HDF5 is slow to import, and most point fits are never saved.
        importlib.import_module("bayesrank.storage.netcdf").save(self, path)

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """Give the fit as one self-contained HTML page, with its findings in plain words first.

        Given a path, also write the page there; the file appears whole or not at all.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(games=10, seed=1)
        >>> fit = br.ConditionalPairwise("x1").fit(data, method="mle")
        >>> "goes with better results" in fit.report()
        True
        """
        from bayesrank.report.of_fit import fit_report

        return fit_report(self, path)

    def _repr_html_(self) -> str:
        from bayesrank.report.overview import fit_cell

        return fit_cell(self)

    def _lacks(self, what: str, remedy: str = "") -> NoReturn:
        name = type(self.model).__name__
        raise ModelError(f"A {name} fit by {self.method} has no {what}. {remedy}".strip())
