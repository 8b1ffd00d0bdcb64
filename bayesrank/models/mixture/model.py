"""The mixture of careful referees, and those who rank at random, in reverse or by habit."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, Option
from bayesrank.inference.method import by_name
from bayesrank.inference.nuts import Nuts
from bayesrank.models.bradley_terry.likelihood import GumbelLikelihood
from bayesrank.models.bradley_terry.model import BradleyTerry
from bayesrank.models.mixture.iterative import IterativeDetector
from bayesrank.models.mixture.widenings import MOST_TASTES, Camps, PersonalTastes
from bayesrank.models.specification import Specification
from bayesrank.terms.design import Design


@dataclass(frozen=True, repr=False)
class PlackettLuceMixture(Specification):
    """Careful referees rank by Plackett-Luce, and semi-referees at random.

    A referee has one class across all their contests. The fit gives the probability of each
    class for every referee, and the strengths with the careless discounted.

    Parameters
    ----------
    formula
        The entries' covariates, such as ``"position + C(language)"``.
    reversed
        Allow a minority who rank by the negated scores, as those do who misread the scale.
    sharpness
        Let referees differ in how closely they follow the scores, so that a noisy one is not
        called random.
    tastes
        The number of camps, each with strengths of its own, so that a minority opinion is not
        called random. By default, a camp is added while the accused agree with each other.
    personal
        Give each referee their own deviations from the strengths, so that one who agrees with
        themselves is not called random. By default, where the data show such tastes.
    habit
        Allow for those who follow the order shown, or its reverse, where the data record it.
    priors
        `Priors`, or a dict of those to change.

    Notes
    -----
    ``method="iterative"`` is the detector of Naghshineh Arjmand and Mirzaei (2023). It knows only
    careful and random referees of one taste, and uses no priors.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.referees(semi=20, seed=1)
    >>> fit = br.PlackettLuceMixture().fit(data, seed=1)
    >>> list(fit.referees().columns)
    ['p_semi', 'p_reversed', 'p_habit', 'verdict', 'contests', 'agreement']
    """

    reversed: bool = True
    sharpness: bool = True
    tastes: int | str = "auto"
    personal: bool | str = "auto"
    habit: bool = True

    family = GumbelLikelihood
    methods = by_name(Nuts(), IterativeDetector())
    widenings = (PersonalTastes(), Camps())
    title = "Plackett–Luce mixture"
    description = (
        "A careful referee ranks the items by their strengths, with some error; a careless one "
        "ranks them at random. Each referee is of one kind throughout, and the strengths are "
        "those that the careful referees imply."
    )
    pymc_module = "bayesrank.models.mixture.pymc_model"
    likelihood: ClassVar[str] = "ranking"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("reversed", "sharpness", "habit", "personal"):
            value, may_be_auto = getattr(self, name), name == "personal"
            if isinstance(value, bool | np.bool_):
                object.__setattr__(self, name, bool(value))
            elif not (may_be_auto and _is_auto(value)):
                allowed = '"auto", True or False' if may_be_auto else "True or False"
                raise ModelError(Option.named(name) + f" is {value!r}; give {allowed}.")
        if isinstance(self.tastes, int | np.integer) and 1 <= self.tastes <= MOST_TASTES:
            object.__setattr__(self, "tastes", int(self.tastes))
        elif not _is_auto(self.tastes):
            raise ModelError(
                Option.named("tastes")
                + f' is {self.tastes!r}; give "auto", or a number of camps from 1 to {MOST_TASTES}.'
            )

    @property
    def camps(self) -> int:
        """The number of tastes; one until a fit has settled "auto"."""
        return self.tastes if isinstance(self.tastes, int) else 1

    def posterior_priors(self) -> list[str]:
        optional = {
            "reversed": self.reversed,
            "habit": self.habit,
            "sharpness_sd": self.sharpness,
            "personal_sd": self.personal,
            "taste": self.tastes != 1,
        }
        used = [name for name, applies in optional.items() if applies]
        return [*super().posterior_priors(), "strength_sd", "semi", "careful", *used, "draw"]

    def design(self, data: Rankings) -> Design:
        if data.side is not None:
            raise DataError(
                "These contests are between teams, and PlackettLuceMixture judges referees who "
                "rank single items. Use "
                + Option(model="BradleyTerry")
                + ", or read the data with each team as one item."
            )
        return super().design(data)

    def n_additions(self) -> int:
        return self.camps + self.reversed + self.sharpness + (self.personal is True)

    def trusting_everyone(self) -> BradleyTerry:
        """The same model with every referee careful and alike."""
        shared: dict[str, Any] = {"priors": self.priors, "roles": self.roles}
        return BradleyTerry(
            self.formula, adjust=False, personal=self.personal, fading=False, **shared
        )


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"
