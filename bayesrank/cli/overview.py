"""The short tables that a command prints when no table is asked for."""

from typing import TYPE_CHECKING, Any

from bayesrank.cli import output

if TYPE_CHECKING:
    import pandas as pd

HEAD = 10
_DETAILS = ["sd", "from_covariates", "noise_lower", "noise_upper"]


def intervals(prob: float) -> str:
    return f"{100 * prob:g}% intervals"


def reliability(fit: Any) -> None:
    """Print how reliable a leaderboard is, if it comes from referees."""
    if fit.has_posterior and fit.data.has_referees:
        from bayesrank.results.reliability import in_words

        output.paragraph(in_words(fit.reliability(), fit.data))


def leaderboard(
    table: "pd.DataFrame", top: int | None, prob: float, title: str, flag: str = ""
) -> None:
    """Print the best rows, with the rank first and its interval in one cell."""
    from bayesrank.results.ranks import only_active  # --help stays quick

    ranked = only_active(table)
    head = ranked.head(top or HEAD).drop(columns=_DETAILS, errors="ignore")
    if "rank_lower" in head:
        lower, upper = head.pop("rank_lower"), head.pop("rank_upper")
        head["rank_range"] = lower.astype(str) + "-" + upper.astype(str)
    head = head.set_index("rank", append=True).swaplevel()
    output.section(f"{title}, with {intervals(prob)}", head)
    if len(head) < len(table):
        rest = len(table) - len(head)
        output.paragraph(f"... and {rest:,} more: {flag}--table strengths lists all.")
