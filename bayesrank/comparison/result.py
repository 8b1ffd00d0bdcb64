"""Fits of the same data, side by side."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesrank.comparison.effects import EffectComparison
from bayesrank.comparison.elpd import Elpd
from bayesrank.comparison.evidence import ComparisonEvidence
from bayesrank.comparison.fits import (
    diagnostics_table,
    is_exact_posterior,
    of_same_data,
    why_unranked,
)
from bayesrank.comparison.held_out import HeldOut
from bayesrank.comparison.notes import notes
from bayesrank.comparison.refits import Refitting
from bayesrank.comparison.verdict import verdict
from bayesrank.errors import ModelError, Option, check_count
from bayesrank.files import PathLike
from bayesrank.results.fit import Fit
from bayesrank.results.tables import tails
from bayesrank.text import prose

_PREDICTIVE = {
    "rank": "Int64",
    "elpd": float,
    "se": float,
    "elpd_diff": float,
    "diff_se": float,
    "max_k": float,
    "high_k": "Int64",
    "conditional": float,
    "conditional_se": float,
    "scored_by": str,
}
_FORMATS = {name: ",.1f" for name, kind in _PREDICTIVE.items() if kind is float}
_FORMATS |= {"max_k": ".2f", "z": ".2f", "r_hat": ".3f", "ess": ",.0f", "seconds": ",.2f"}
_WRAPPER = textwrap.TextWrapper(100, break_on_hyphens=False)
_MOST_ROWS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Three tables and a verdict; printing shows them all."""

    fits: dict[str, Fit]
    effects: pd.DataFrame
    """By term and fit, in log-odds. `z`, `p_difference` and `disagrees` are the test against the
    conditional fit; `disagrees` allows for the number of terms."""
    predictive: pd.DataFrame
    """By fit: those with an ELPD, best first, and then the others, which have no `rank`."""
    diagnostics: pd.DataFrame
    unit: str
    """What the ELPD leaves out: "contest" or "referee"."""
    notes: tuple[str, ...]
    """What was scored, how, and what was not."""
    recommended: str | None
    """For strengths and predictions: the simplest fit that passes its checks and is not clearly
    behind another that does."""
    verdict: str
    prob: float
    """The probability of the effects' intervals."""

    def report(self, path: PathLike | None = None, title: str | None = None) -> str:
        """Give the comparison as one self-contained HTML page, and write it to `path` if given."""
        from bayesrank.report.of_comparison import comparison_report

        return comparison_report(self, path, title)

    def _repr_html_(self) -> str:
        from bayesrank.report.comparing import comparison_cell

        return comparison_cell(self)

    def __repr__(self) -> str:
        tables = {
            "Effects": self.effects.drop(columns="scale"),
            "Predictive accuracy": self.predictive,
            "Diagnostics": self.diagnostics,
        }
        parts = [f"{title}\n{_printed(table)}" for title, table in tables.items() if len(table)]
        for title, lines in {"Notes": self.notes, "Verdict": self.verdict.split("\n")}.items():
            parts.append("\n".join([title, *map(_WRAPPER.fill, lines)]))
        return prose("\n\n".join(parts))


def compare(
    fits: Mapping[str, Fit],
    *,
    refit: bool = True,
    folds: int = 10,
    seed: int | None = 0,
    prob: float = 0.95,
    progress: bool | None = None,
) -> Comparison:
    """Set fits of the same data side by side, and say which to trust.

    Posteriors of the ranking likelihood are ranked by ArviZ's leave-one-out ELPD. The unit is
    the contest, or the referee if one of them is a mixture. Other fits have no ELPD; their effects
    are scored on the conditional likelihood of held-out contests. A `ConditionalPairwise` among
    the fits is the yardstick for the others' effects.

    Parameters
    ----------
    fits
        The fits, by name.
    refit
        Where Pareto k is high in any fit, score those units by K-fold in all. With False nothing
        is refitted: the ELPD is by leave-one-out alone, and there is no held-out score.
    folds
        The most refits of each fit. A few units with a high k take fewer.
    seed
        Sets the folds and the refits.
    prob
        The probability of the effects' intervals.
    progress
        False hides the progress of refits.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(players=12, games=40, seed=1)
    >>> posterior = br.BradleyTerry("x1").fit(data, seed=1)
    >>> conditional = br.ConditionalPairwise("x1").fit(data, method="mle")
    >>> br.compare({"posterior": posterior, "conditional": conditional}).recommended
    'posterior'
    """
    _check_options(refit, folds, seed, prob)
    how = Refitting(int(folds), seed, progress) if refit else None
    fits, refitted = of_same_data(fits, how)
    diagnostics = diagnostics_table(fits)
    failed = list(diagnostics.index[~diagnostics["ok"]])
    evidence = ComparisonEvidence(
        fits, failed, EffectComparison.of(fits, prob), _elpd(fits, how), _held_out(fits, how), seed
    )
    return Comparison(
        fits,
        evidence.effects.table,
        _predictive(evidence),
        diagnostics,
        "contest" if evidence.elpd is None else evidence.elpd.units.name,
        (*refitted, *notes(evidence)),
        evidence.recommended(),
        verdict(evidence),
        prob,
    )


def _check_options(refit: Any, folds: int, seed: int | None, prob: float) -> None:
    if refit not in (True, False):
        raise ModelError(Option.named("refit") + f" is {refit!r}; give True or False.")
    check_count("folds", folds, 2)
    if seed is not None:
        check_count("seed", seed, 0)
    tails(prob)


def _elpd(fits: Mapping[str, Any], how: Refitting | None) -> Elpd | None:
    ranked = {name: fit for name, fit in fits.items() if not why_unranked(fit)}
    if not ranked:
        return None
    elpd = Elpd.by_loo(ranked)
    return elpd if how is None else elpd.refitted(ranked, how)


def _held_out(fits: Mapping[str, Fit], how: Refitting | None) -> HeldOut | None:
    scored = {
        n: fit for n, fit in fits.items() if fit.design.effect_names and not is_exact_posterior(fit)
    }
    return HeldOut.of(scored, how) if scored and how is not None else None


def _predictive(evidence: ComparisonEvidence) -> pd.DataFrame:
    rows: dict[str, dict[str, Any]] = {}
    for scores in (evidence.elpd, evidence.held_out):
        rows |= {} if scores is None else scores.rows()
    rows |= {name: {"scored_by": "not scored"} for name in evidence.fits if name not in rows}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="fit"), list(_PREDICTIVE))
    return table.astype(_PREDICTIVE)


def _printed(table: pd.DataFrame) -> str:
    """Leave blank what does not apply, and leave out a column that applies to none."""
    if "z" in table:
        table = table.assign(disagrees=table["disagrees"].where(table["z"].notna()))
    table = table.dropna(axis=1, how="all")
    cells = {name: _cells(str(name), column) for name, column in table.items()}
    return pd.DataFrame(cells, table.index).to_string(max_rows=_MOST_ROWS)


def _cells(name: str, column: pd.Series) -> list[str]:
    form = _FORMATS.get(name, ".3g" if column.dtype == float else "")
    return ["" if pd.isna(value) else format(value, form) for value in column]
