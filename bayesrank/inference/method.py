"""What a method of fitting must tell the rest of the package."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from bayesrank.data.rankings import Rankings
from bayesrank.errors import check_count
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design


@dataclass(frozen=True)
class Settings:
    """The options of one call to `fit`; None leaves the choice to the library."""

    seed: int | None = None
    draws: int | None = None
    tune: int | None = None
    chains: int | None = None
    cores: int | None = None
    progress: bool | None = None
    earlier: Fit | None = field(default=None, repr=False)
    """A fit to a part of the data, from which the method may start."""

    def __post_init__(self) -> None:
        for name, least in {"seed": 0, "draws": 4, "tune": 10, "chains": 1, "cores": 1}.items():
            check_count(name, getattr(self, name), least)

    @property
    def asks_for_nuts(self) -> bool:
        """To set the tuning or the chains is to ask for NUTS, whatever the size of the data."""
        return bool(self.tune or self.chains)


class Method(ABC):
    """A way to fit a model. A model lists those that it offers in `methods`."""

    name: ClassVar[str]
    label: ClassVar[str]
    """In plain words, for the report."""
    options: ClassVar[tuple[str, ...]] = ()
    """Which of `draws`, `tune`, `chains` and `cores` it uses."""
    gives_posterior: ClassVar[bool] = False
    is_slow: ClassVar[bool] = False
    """Whether the user should be told that it has started."""

    @abstractmethod
    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> Fit:
        """Fit without warnings; the fit holds its notes and problems."""

    def priors(self, model: Any) -> list[str]:
        """The names of the priors that it uses."""
        return model.posterior_priors() if self.gives_posterior else []

    def for_folds(self, fit: Fit, settings: Settings) -> Settings:
        """The settings of a quick refit, such as one fold of a cross-validation."""
        return settings

    def uncertainty(self, fit: Any) -> Uncertainty:
        """For a point estimate, rebuild what its errors follow from."""
        raise NotImplementedError


def by_name(*methods: Method) -> dict[str, Method]:
    """A model's `methods`, the default first."""
    return {method.name: method for method in methods}
