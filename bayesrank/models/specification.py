"""What every model specification shares: its checks, its printing, and the way into a fit."""

import importlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ConvergenceWarning, ModelError, check_choice, warn
from bayesrank.results.fit import Fit
from bayesrank.results.prediction.replays import unweighted
from bayesrank.terms.design import Design, Group, build_design
from bayesrank.terms.population import has_entries
from bayesrank.terms.priors import Priors

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True)
class Settings:
    """The options of one call to `fit`; None leaves the choice to the library."""

    seed: int | None = None
    draws: int | None = None
    tune: int | None = None
    chains: int | None = None
    cores: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        for name, least in {"seed": 0, "draws": 4, "tune": 10, "chains": 1, "cores": 1}.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | np.integer) and value >= least):
                raise ModelError(f"{name} is {value!r}; give a whole number, {least} or more.")


@dataclass(frozen=True, repr=False)
class Specification:
    """A frozen description of a model, with no data in it."""

    formula: str = ""
    priors: Priors | Mapping[str, float] | None = field(default=None, kw_only=True)

    methods: ClassVar[tuple[str, ...]]
    """The default first."""
    pymc_module: ClassVar[str]
    """The module with the model's `build` and `sample`; it is imported only when needed."""

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            raise ModelError(f'formula is {self.formula!r}; give text, such as "x1 + C(tyre)".')
        object.__setattr__(self, "priors", Priors.of(self.priors))

    def __repr__(self) -> str:
        options = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if not f.kw_only)
        priors = (f"  {self.prior.describe(name)}" for name in self.priors_used())
        return "\n".join([f"{type(self).__name__}({', '.join(options)})", "Priors", *priors])

    @property
    def prior(self) -> Priors:
        """The priors, with the defaults filled in."""
        return Priors.of(self.priors)

    def priors_used(self) -> list[str]:
        return ["effect", "indicator"] if self.formula else []

    def design(self, data: Rankings) -> Design:
        """Check that the model suits the data, and apply its formula."""
        return build_design(data, self.formula)

    def build(self, data: Rankings) -> "pm.Model":
        """Give the model of these data as an ordinary PyMC model, with named dimensions."""
        model = self._pymc().build(self, data, self.design(checked_rankings(data)))
        return importlib.import_module("bayesrank.backend.registering").register_data(model)

    def simulate(self, data: Rankings, seed: int | None = None) -> Rankings:
        """Play the data's contests under one draw from the priors, to see what those imply.

        A contest of three or more keeps its number of unranked entries, and the sizes and places
        of its ties. One of weight 5 is played five times.

        Examples
        --------
        >>> import bayesrank as br
        >>> data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"]])
        >>> br.BradleyTerry().simulate(data, seed=1)
        <Rankings: 2 contests, 3 items, 6 entries>
        """
        if "strength_sd" not in self.priors_used():
            raise ModelError(
                f"{type(self).__name__} has no strengths to simulate from. Use BradleyTerry."
            )
        copies, _ = unweighted(checked_rankings(data))
        # Whole orders are drawn, whichever likelihood is to be fitted to them.
        is_pairwise = getattr(self, "likelihood", None) == "pairwise"
        whole = replace(self, likelihood="ranking") if is_pairwise else self  # type: ignore[call-arg]
        module = importlib.import_module("bayesrank.models.prior_predictive")
        return module.draw_rankings(whole.build(copies), copies, seed)

    def fit(
        self,
        data: Rankings,
        method: str | None = None,
        *,
        seed: int | None = None,
        draws: int | None = None,
        tune: int | None = None,
        chains: int | None = None,
        cores: int | None = None,
        progress: bool | None = None,
    ) -> Fit:
        """Fit the model, check the result, and warn of anything that needs a second look.

        Parameters
        ----------
        data
            The rankings.
        method
            One of the class's `methods`; the default, "nuts", samples the posterior.
        seed
            Makes a random method repeatable.
        draws, tune, chains
            By default 4 chains of 1,000 draws follow 400 tuning steps. If the checks fail,
            sampling is repeated up to twice: longer, unless `draws` is given, and after
            divergences with smaller steps, unless `tune` is given.
        cores
            How many chains run at once; by default, as many as there are cores.
        progress
            Show a progress bar; by default, in a terminal or a notebook.
        """
        started = time.perf_counter()
        method = self.methods[0] if method is None else method
        check_choice("method", method, self.methods)
        settings = Settings(seed, draws, tune, chains, cores, progress)
        fit = self.fit_design(data, self.design(checked_rankings(data)), method, settings)
        for note in fit.notes:
            warn(note)
        if problems := fit.diagnose().problems:
            warn(" ".join(problems), ConvergenceWarning)
        return replace(fit, seconds=time.perf_counter() - started)

    def fit_design(self, data: Rankings, design: Design, method: str, settings: Settings) -> Fit:
        """Fit with a ready design and no warnings, as the folds of a cross-validation do."""
        if method == "nuts":
            # The sampler works in double precision, whatever the user's PyTensor is set to.
            with importlib.import_module("pytensor").config.change_flags(floatX="float64"):
                return self._pymc().sample(self, data, design, settings)
        return self.estimate(data, design, method, settings)

    def estimate(self, data: Rankings, design: Design, method: str, settings: Settings) -> Fit:
        """Run one of the methods that do not sample the posterior."""
        raise NotImplementedError

    def _pymc(self) -> ModuleType:
        return importlib.import_module(self.pymc_module)


@dataclass(frozen=True, repr=False)
class StrengthSpecification(Specification):
    """A model in which a side scores its strength, its groups' effects and its covariates'."""

    groups: Sequence[str] = ()
    likelihood: str = "ranking"
    adjust: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("likelihood", self.likelihood, ("ranking", "pairwise"))
        groups = () if self.groups is None else self.groups
        object.__setattr__(self, "groups", (groups,) if isinstance(groups, str) else tuple(groups))

    def priors_used(self) -> list[str]:
        return [*super().priors_used(), "strength_sd", *["group_sd"] * bool(self.groups), "draw"]

    def design(self, data: Rankings) -> Design:
        design = build_design(data, self.formula, self.groups)
        for group in design.groups:
            _check_apart_from_items(group, data)
        return design


def _check_apart_from_items(group: Group, data: Rankings) -> None:
    level = np.zeros(data.n_items, np.int32)
    level[data.item] = group.codes
    if len(group.levels) == has_entries(data).sum() and (level[data.item] == group.codes).all():
        raise ModelError(
            f"The group {group.name!r} has one level for each item, so its effects cannot be told "
            "from the strengths, and would take a share of them. Remove it from `groups`."
        )
    if group.name == "item":
        raise ModelError(
            "A group cannot be named 'item': in the tables, that word means what is ranked (here, "
            f"the column {data.columns.item!r}). Rename the group's column."
        )


def checked_rankings(data: Any) -> Rankings:
    if not isinstance(data, Rankings):
        raise ModelError(
            f"data is a {type(data).__name__}, not Rankings. Make them with br.read(path), or "
            "with br.Rankings.from_long(frame) or another constructor."
        )
    return data
