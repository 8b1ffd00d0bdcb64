"""Short refits of a fit's model to part of its data."""

from dataclasses import dataclass

from bayesrank.data.rankings import Rankings
from bayesrank.inference.method import Settings
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design


@dataclass(frozen=True)
class Refitting:
    """How to refit."""

    folds: int
    seed: int | None
    progress: bool | None

    def refit(self, fit: Fit, data: Rankings, design: Design, fold: int) -> Fit:
        """The same model by the same method, without warnings or a new compilation."""
        seed = None if self.seed is None else self.seed + fold
        settings = fit.fitted_by.for_folds(fit, Settings(seed, progress=False))
        return fit.fitted_by.fit(fit.model, data, design, settings)
