"""The conditional pairwise model."""

import importlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option, check_choice
from bayesrank.inference.method import Method, Settings, by_name
from bayesrank.inference.nuts import Nuts
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.conditional.estimate import estimate
from bayesrank.models.conditional.fit import (
    ClusterEstimate,
    ConditionalEstimate,
    effects_table,
    square_table,
)
from bayesrank.models.conditional.problem import (
    Problem,
    check_exogenous,
    check_rankings,
    local_problem,
    term_columns,
)
from bayesrank.models.specification import Specification
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design, build_design
from bayesrank.terms.roles import Roles
from bayesrank.terms.term import Strengths


class ConditionalMaximum(Method):
    name = "mle"
    label = "maximum likelihood"

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> Fit:
        fields = model.estimated(local_problem(data, design))
        return ConditionalEstimate(**fields, data=data, design=design)


@dataclass(frozen=True, repr=False)
class ConditionalPairwise(Specification):
    """Effects of covariates with the items' strengths conditioned out (Jeon 2012).

    For each pair of items, it asks which of their meetings each won, given how many. Strengths
    cancel, however they are distributed and however they depend on the covariates. Both methods
    allow for the dependence between pairs that share an item or a contest.

    Parameters
    ----------
    formula
        The covariates, such as ``"booster + C(tyre)"``. Each must change for some item.
    nonnegative
        Allow no effect below zero; the p-values of ``method="mle"`` are then one-sided.
    priors
        `Priors`, or a dict of those to change; only ``method="nuts"`` uses them.
    roles
        A term that follows from earlier results is refused, unless this calls it a "condition".

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> fit = br.ConditionalPairwise("x1 + x2").fit(data, method="mle")
    >>> list(fit.effects().columns)
    ['estimate', 'sd', 'lower', 'upper', 'p_value', 'role']
    """

    nonnegative: bool = False

    family = GumbelLikelihood
    methods = by_name(Nuts(), ConditionalMaximum())
    title = "Conditional pairwise"
    description = (
        "The model looks only at pairs of items that met more than once, and asks which of those "
        "meetings each side won. Strengths cancel, so nothing is assumed about them except that "
        "they stay the same. An effect is a change in the log-odds of winning."
    )
    pymc_module = "bayesrank.models.conditional.pymc_model"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.formula.strip():
            raise ModelError(
                "The conditional model estimates only effects, so it needs a formula, such as "
                "'booster + C(tyre)'. For strengths alone, use "
                + Option(model="BradleyTerry")
                + "."
            )
        if self.nonnegative not in (True, False):
            raise ModelError(
                Option.named("nonnegative") + f" is {self.nonnegative!r}; give True or False."
            )

    def __repr__(self) -> str:
        text = super().__repr__()
        return text.replace("~ Normal(0, ", "~ HalfNormal(") if self.nonnegative else text

    def design(self, data: Rankings) -> Design:
        check_rankings(data)
        design = build_design(data, self.formula, roles=self.roles, has_strengths=False)
        check_exogenous(design)
        return design

    def fit(self, data: Any, method: str | None = None, **options: Any) -> Fit:
        """Fit the model, check the result, and warn of anything that needs a second look.

        Parameters
        ----------
        data
            The rankings or, for ``method="mle"``, a Dask DataFrame with a row per entry.
        method
            "nuts", the default, samples the posterior; "mle" maximises the likelihood.
        **options
            `seed`, `draws`, `tune`, `chains`, `cores` and `progress`, as for every model. With a
            Dask DataFrame, also the options of `Rankings.from_long`, such as ``item="driver"``.
        """
        if not _is_dask_frame(data):
            return super().fit(data, method, **options)
        started = time.perf_counter()
        check_choice("With a Dask DataFrame, method", method or "nuts", ["mle"])
        reading = {key: value for key, value in options.items() if not hasattr(Settings, key)}
        problem, sizes = _cluster_problem(data, self.formula, reading)
        design = _without_rows(problem)
        fields = self.estimated(problem) | {"data": None, "design": design} | sizes._asdict()
        return ClusterEstimate(**fields, seconds=time.perf_counter() - started)

    def one_at_a_time(self, data: Any, prob: float = 0.95, **reading: Any) -> pd.DataFrame:
        """Each covariate's effect by `mle` in a model of its own, as in Jeon's section 5.3.

        The levels of a categorical term are fitted together. A covariate takes the credit of those
        that it is correlated with, so read the table beside `correlations` and the joint fit.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(seed=1)
        >>> model = br.ConditionalPairwise("x1 + x2", nonnegative=True)
        >>> bool(model.one_at_a_time(data).loc["x1", "p_value"] < 0.001)
        True
        """
        problem = self._problem(data, reading)
        alone = [estimate(problem, self.nonnegative, c) for c in term_columns(problem.encoder)]
        effects = np.concatenate([found.effects for found in alone])
        sd = np.sqrt(np.concatenate([found.covariance.diagonal() for found in alone]))
        return effects_table(tuple(problem.terms), effects, sd, self.nonnegative, prob)

    def correlations(self, data: Any, **reading: Any) -> pd.DataFrame:
        """The covariates' correlations as this model sees them.

        They are those of the differences between two items, as these change over their meetings.

        Examples
        --------
        >>> import bayesrank as br
        >>> data, truth = br.simulate.racing(seed=1)
        >>> br.ConditionalPairwise("x1 + x2").correlations(data).shape
        (2, 2)
        """
        problem = self._problem(data, reading)
        return square_table(tuple(problem.terms), problem.correlations())

    def _problem(self, data: Any, reading: Mapping[str, Any]) -> Problem:
        if _is_dask_frame(data):
            return _cluster_problem(data, self.formula, reading)[0]
        if reading:
            raise ModelError(f"{next(iter(reading))}= is an option only with a Dask DataFrame.")
        data = self.usable(data)
        return local_problem(data, self.design(data))

    def estimated(self, problem: Problem) -> dict[str, Any]:
        found = estimate(problem, self.nonnegative)
        return {
            "model": self,
            "pairs": problem.counts,
            "estimates": found.effects,
            "corrected": found.covariance,
            "variances": found.variances,
            "maximum": float(found.log_likelihood),
        }


def _without_rows(problem: Problem) -> Design:
    """The design of data that stay on a cluster."""
    no_rows, none = np.empty((0, len(problem.scale))), np.empty(0, np.int32)
    conditions = np.zeros(len(problem.scale), bool)
    roles = Roles(conditions, conditions, none, np.empty((0, 0)), np.empty(0), no_rows, none)
    no_items, varies = Strengths("item", pd.Index([]), none), ~problem.silent
    return Design(
        tuple(problem.terms), no_rows, problem.scale, varies, no_items, (), problem.encoder, roles
    )


def _is_dask_frame(data: Any) -> bool:
    return type(data).__module__.startswith("dask") and hasattr(data, "columns")


def _cluster_problem(frame: Any, formula: str, reading: Mapping[str, Any]) -> tuple[Problem, Any]:
    """Dask is optional, so its module loads only for those who bring a Dask DataFrame."""
    module = importlib.import_module("bayesrank.models.conditional.cluster")
    return module.cluster_problem(frame, formula, reading)
