"""Short refits of a fit's model to part of its data."""

from dataclasses import dataclass

from bayesrank.data.rankings import Rankings
from bayesrank.models.specification import Settings
from bayesrank.results.fit import Fit
from bayesrank.results.posterior import PosteriorFit
from bayesrank.terms.design import Design

# A fold needs one average, not the tails of an interval, and the folds' errors average out.
_CHAINS, _TUNE, _MOST_DRAWS = 2, 300, 500


@dataclass(frozen=True)
class Refitting:
    """How to refit."""

    folds: int
    seed: int | None
    progress: bool | None

    def refit(self, fit: Fit, data: Rankings, design: Design, fold: int) -> Fit:
        """The same model by the same method, without warnings or a new compilation."""
        seed = None if self.seed is None else self.seed + fold
        settings = Settings(seed, progress=False)
        if isinstance(fit, PosteriorFit):
            draws = min(fit.trace["posterior"].sizes["draw"], _MOST_DRAWS)
            settings = Settings(seed, draws, _TUNE, _CHAINS, progress=False)
        return fit.model.fit_design(data, design, fit.method, settings)
