"""What every model specification shares: its checks, its printing, and the way into a fit."""

import importlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bayesrank.backend.allocator import keep_scratch_memory
from bayesrank.backend.threads import pytensor_in_use, warnings_left_as_found
from bayesrank.data.combining import appended
from bayesrank.data.missing import columns_of, complete_contests
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ConvergenceWarning, ModelError, Option, check_choice, joined, warn
from bayesrank.inference.method import Method, Settings
from bayesrank.inference.widening import Widening, widened
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.progress import at_work
from bayesrank.results.fit import Fit
from bayesrank.results.prediction.replays import unweighted
from bayesrank.terms.design import Design, build_design
from bayesrank.terms.groups import build_groups
from bayesrank.terms.personal import build_personal, personal_columns
from bayesrank.terms.priors import WIDE_SD, Priors
from bayesrank.terms.term import RandomTerm
from bayesrank.terms.timeline import Timeline
from bayesrank.terms.walk import Walk

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True, repr=False)
class Specification:
    """A frozen description of a model, with no data in it."""

    formula: str = ""
    priors: Priors | Mapping[str, float] | None = field(default=None, kw_only=True)
    roles: Mapping[str, str] | None = field(default=None, kw_only=True, hash=False)

    family: ClassVar[type[Likelihood]]
    methods: ClassVar[Mapping[str, Method]]
    """By name, the default first."""
    widenings: ClassVar[tuple[Widening, ...]] = ()
    pymc_module: ClassVar[str] = "bayesrank.models.pymc_model"
    """The module with the model's `build` and `sample`; it is imported only when needed."""
    title: ClassVar[str] = ""
    """The model's name in a report, if not the class's."""

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            raise ModelError(
                Option.named("formula")
                + f' is {self.formula!r}; give text, such as "x1 + C(tyre)".'
            )
        object.__setattr__(self, "priors", Priors.of(self.priors))
        if not isinstance(self.roles, Mapping | None):
            example = Option(roles={"age": "trait"})
            raise ModelError(Option.named("roles") + f" is {self.roles!r}; write " + example + ".")
        for term, role in (self.roles or {}).items():
            check_choice(f"The role of {term!r}", role, ("condition", "trait"))
        object.__setattr__(self, "roles", dict(self.roles) if self.roles else None)

    def __repr__(self) -> str:
        options = [f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if not f.kw_only]
        automatic = [(each.option, "auto") for each in self.widenings]
        for name in (f.name for f in fields(self) if f.kw_only and f.name != "priors"):
            if (value := getattr(self, name)) and (name, value) not in automatic:
                options.append(f"{name}={value!r}")
        priors = (f"  {self.prior.describe(name)}" for name in self.priors_used())
        return "\n".join([f"{type(self).__name__}({', '.join(options)})", "Priors", *priors])

    @property
    def prior(self) -> Priors:
        """The priors, with the defaults filled in."""
        priors = Priors.of(self.priors)
        return replace(priors, strength_sd=priors.strength_sd or WIDE_SD)

    @property
    def description(self) -> str:
        """The model in plain words, for the report."""
        return self.family.description

    def posterior_priors(self) -> list[str]:
        """The names of the priors in `build()`."""
        return ["effect", "indicator"] if self.formula else []

    def priors_used(self) -> list[str]:
        """The names of the priors that any of the methods uses."""
        names = (name for method in self.methods.values() for name in method.priors(self))
        return list(dict.fromkeys(names))

    def n_additions(self) -> int:
        """How many kinds of parameter the likelihood adds to a plain Bradley-Terry model."""
        return 0

    def random_terms(self, data: Rankings) -> tuple[RandomTerm, ...]:
        """The random terms besides the strengths."""
        return ()

    def columns_used(self) -> list[str]:
        """The names of the data's columns that the model needs."""
        return list(columns_of(self.formula, getattr(self, "groups", ())))

    def usable(self, data: Any) -> Rankings:
        """The data, less any contests that ``missing="drop"`` leaves out of this model."""
        return complete_contests(checked_rankings(data), self.columns_used())

    def default_method(self, data: Rankings) -> tuple[str, tuple[str, ...]]:
        """The method to use if none is given, and the reason if that is not the usual one."""
        return next(iter(self.methods)), ()

    def method_for(
        self, data: Rankings, method: str | None, settings: Settings
    ) -> tuple[str, tuple[str, ...]]:
        """The method named, or the default with its reason."""
        if method is None and not settings.asks_for_nuts:
            return self.default_method(data)
        return next(iter(self.methods)) if method is None else method, ()

    def check_method(self, method: str) -> None:
        """Refuse a method that the model, with its options, does not have."""
        check_choice("method", method, self.methods)

    def design(self, data: Rankings) -> Design:
        """Check that the model suits the data, and apply its formula."""
        return build_design(data, self.formula, self.random_terms(data), self.roles)

    def build(self, data: Rankings) -> "pm.Model":
        """Give the model of these data as an ordinary PyMC model, with named dimensions."""
        chosen = widened(self, self.usable(data), self.methods["nuts"], Settings(seed=0))
        with pytensor_in_use():
            model = self.pymc().build(chosen.model, chosen.data, chosen.design)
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
        if "strength_sd" not in self.posterior_priors():
            raise ModelError(
                f"{type(self).__name__} has no strengths to simulate from. Use "
                + Option(model="BradleyTerry")
                + "."
            )
        copies, _ = unweighted(self.usable(data))
        # Whole orders are drawn, whichever likelihood is to be fitted to them.
        is_pairwise = getattr(self, "likelihood", None) == "pairwise"
        whole = replace(self, likelihood="ranking") if is_pairwise else self  # type: ignore[call-arg]
        module = importlib.import_module("bayesrank.models.prior_predictive")
        return module.draw_rankings(whole.build(copies), copies, seed)

    @warnings_left_as_found()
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
            One of the class's `methods`; the default, "nuts", samples the posterior. Where that
            would take over about five minutes or 4 GB, the default is "laplace", if the model has
            it.
        seed
            Makes a random method repeatable.
        draws, tune, chains
            By default 4 chains of 1,000 draws follow 250 tuning steps. If the checks fail,
            sampling is repeated up to twice: longer, unless `draws` is given, and after
            divergences with smaller steps, unless `tune` is given.
        cores
            How many chains run at once; by default, as many as there are cores.
        progress
            False shows nothing. Otherwise a terminal or a notebook shows a bar, and in a log, long
            work prints a line now and then.
        """
        return self.fitted(data, method, Settings(seed, draws, tune, chains, cores, progress))

    def updated(self, fit: Fit, new_data: Rankings, settings: dict[str, Any]) -> Fit:
        """`Fit.update`, for a fit of this model."""
        if fit.data is None:
            raise ModelError("This fit holds no data to add to. Fit the model to all the contests.")
        undecided: dict[str, Any] = {name: "auto" for name in fit.automatic if name != "method"}
        model = replace(self, **undecided)
        method = None if "method" in fit.automatic else fit.method
        data = appended(fit.data, checked_rankings(new_data))
        with warnings_left_as_found():
            return model.fitted(data, method, Settings(**settings, earlier=fit))

    def fitted(self, data: Rankings, method: str | None, settings: Settings) -> Fit:
        """`fit`, with its options gathered."""
        started = time.perf_counter()
        keep_scratch_memory()
        automatic = [each.option for each in self.widenings if getattr(self, each.option) == "auto"]
        if method is None and not settings.asks_for_nuts:
            automatic.append("method")
        given, data = data, self.usable(data)
        name, reasons = self.method_for(data, method, settings)
        self.check_method(name)
        with at_work(f"Fitting {type(self).__name__}", settings.progress):
            chosen = widened(self, data, self.methods[name], settings)
            if chosen.choices:  # the wider model may be too large for the method of the plain one
                name, reasons = chosen.model.method_for(data, method, settings)
            if self.methods[name] is not chosen.method:
                chosen = replace(chosen, method=self.methods[name])
            fit = chosen.fit
        if data is not given:
            fit = replace(fit, notes=(data.reading[-1], *fit.notes))
        choices = (*reasons, *chosen.choices, *fit.choices, *self.remarks(data))
        seconds = time.perf_counter() - started
        fit = replace(fit, choices=choices, automatic=tuple(automatic), seconds=seconds)
        for note in fit.notes:
            warn(note)
        if problems := fit.diagnose().problems:
            warn(joined(" ", problems), ConvergenceWarning)
        return fit

    def remarks(self, data: Rankings) -> tuple[str, ...]:
        """What else the reader of a fit should know, a sentence each; none is a warning."""
        return ()

    def pymc(self) -> ModuleType:
        return importlib.import_module(self.pymc_module)


@dataclass(frozen=True, repr=False)
class StrengthSpecification(Specification):
    """A model in which a side scores its strength, its groups' effects and its covariates'."""

    groups: Sequence[str] = ()
    likelihood: str = "ranking"
    adjust: bool = True
    drift: str | None = field(default=None, kw_only=True)
    personal: bool | str | Sequence[str] = field(default="auto", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("likelihood", self.likelihood, ("ranking", "pairwise"))
        if not isinstance(self.drift, str | None):
            example = Option(drift="date")
            raise ModelError(Option.named("drift") + f" is {self.drift!r}; write " + example + ".")
        groups = () if self.groups is None else self.groups
        object.__setattr__(self, "groups", (groups,) if isinstance(groups, str) else tuple(groups))
        object.__setattr__(self, "personal", _checked_personal(self.personal))

    def posterior_priors(self) -> list[str]:
        personal = [] if self.personal in (False, "auto") else ["personal_sd"]
        of_groups = ["group_sd"] if self.groups else []
        of_groups += [] if self.drift is None else ["drift_sd"]
        return [*super().posterior_priors(), "strength_sd", *of_groups, *personal, "draw"]

    def random_terms(self, data: Rankings) -> tuple[RandomTerm, ...]:
        walk = () if self.drift is None else (Walk.of(data, self.drift),)
        personal = build_personal(data, personal_columns(data, self.personal))
        return *build_groups(data, self.groups), *personal, *walk

    def columns_used(self) -> list[str]:
        personal = self.personal if isinstance(self.personal, tuple) else ()
        drift = () if self.drift is None else (self.drift,)
        return [*super().columns_used(), *personal, *drift]

    def remarks(self, data: Rankings) -> tuple[str, ...]:
        if self.drift is not None or (dated := Timeline(data).dated) is None:
            return ()
        first, last = (
            np.datetime64(int(end(dated[1])), "us").astype("M8[D]") for end in (np.min, np.max)
        )
        return (
            f"Strengths are averages over the period from {first} to {last}, for all who played in "
            "it. Who is best now is another question, which leaves out those who have stopped; for "
            "that, and for forecasts, pass " + Option(drift=dated[0]) + ".",
        )

    def needs_posterior_for(self) -> str:
        """What the model learns that a point estimate cannot; empty if nothing."""
        return "" if self.drift is None else "how fast strengths drift"

    def check_method(self, method: str) -> None:
        super().check_method(method)
        if (learnt := self.needs_posterior_for()) and not self.methods[method].gives_posterior:
            others = [Option(method=n) for n, each in self.methods.items() if each.gives_posterior]
            raise ModelError(
                Option(method=method)
                + f" cannot learn {learnt}, which needs a posterior. Use "
                + joined(" or ", others)
                + "."
            )


def _checked_personal(value: Any) -> bool | str | tuple[str, ...]:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return value if value == "auto" else (value,)
    if isinstance(value, Sequence) and all(isinstance(name, str) for name in value):
        return tuple(value) or False
    raise ModelError(
        Option.named("personal") + f' is {value!r}; give "auto", True, False, or names of columns.'
    )


def checked_rankings(data: Any) -> Rankings:
    if not isinstance(data, Rankings):
        raise ModelError(
            f"data is a {type(data).__name__}, not Rankings. Make them with br.read(path), or "
            "with br.Rankings.from_long(frame) or another constructor."
        )
    return data
