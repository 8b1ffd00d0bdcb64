"""What a fit found, in plain words that claim no more than its intervals allow."""

import numpy as np
import pandas as pd

from bayesrank.data.table import counted
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.findings_on_referees import on_referees
from bayesrank.report.page import Statement
from bayesrank.report.words import chance, name, names, series
from bayesrank.results.meaning import what_strength_holds
from bayesrank.results.ranks import largest_league_only
from bayesrank.results.reliability import in_words

_MOST_EFFECTS = 3
_MANY_TERMS = 5
_SURE, _PROBABLE = 0.95, 0.7


def findings(digest: Digest, with_effects: bool = True) -> list[Statement]:
    """The answer to the model's own question comes first."""
    effects = _on_effects(digest) if with_effects else []
    return [
        *on_referees(digest),
        *effects,
        *_on_leaders(digest),
        *_on_groups(digest),
        *_on_noise(digest),
        *_on_fading(digest),
    ]


def _on_effects(digest: Digest) -> list[Statement]:
    if digest.chances is None or digest.effects is None:
        return []
    table = digest.chances.iloc[np.argsort(-digest.chances["change"].abs(), kind="stable")]
    if digest.is_posterior and getattr(digest.fit.model, "nonnegative", False):
        # No draw is below zero, so an interval above zero shows nothing.
        detail = " ".join(_odds(row, digest) for _, row in table[:_MOST_EFFECTS].iterrows())
        return [Statement("How much each term helps, if none can harm", detail)]
    is_clear = (table["lower"] > 0.5) | (table["upper"] < 0.5)
    clear, unclear = table[is_clear], table[~is_clear]
    found = [_clear_effect(row, digest) for _, row in clear[:_MOST_EFFECTS].iterrows()]
    if len(rest := clear[_MOST_EFFECTS:]):
        detail = f"The 95% interval also excludes no effect for {names(rest.index)}."
        found.append(Statement(f"{counted(len(rest), 'smaller effect')} besides", detail))
    if len(unclear):
        found.append(_unclear_effects(unclear, digest))
    if len(clear) and len(table) >= _MANY_TERMS:
        luck = f" Among {len(table):,} terms, expect one in twenty to look clear by luck alone."
        found[-1] = found[-1]._replace(detail=found[-1].detail + luck)
    return found


def _clear_effect(row: pd.Series, digest: Digest) -> Statement:
    is_number = row["contrast"].startswith(f"{row.name} ")
    subject = f"Higher {name(row.name)}" if is_number else name(row["contrast"])
    results = "better" if row["change"] > 0 else "worse"
    return Statement(f"{subject} goes with {results} results", _odds(row, digest))


def _unclear_effects(table: pd.DataFrame, digest: Digest) -> Statement:
    if len(table) == 1:
        detail = f"{_odds(table.iloc[0], digest)} The interval includes 50%, which is no effect."
        return Statement(f"No clear effect of {name(table.index[0])}", detail)
    which = names(table.index) if len(table) <= 3 else counted(len(table), "term")
    detail = "Each interval includes no effect, which does not show that there is none."
    if table["lower"].notna().any():
        ends = f"{chance(table['lower'].min())} to {chance(table['upper'].max())}"
        detail += f" Between them, they allow chances of beating an equal rival from {ends}."
    return Statement(f"No clear effect of {which}", detail)


def _odds(row: pd.Series, digest: Digest) -> str:
    entry = f"An entry with {words.clipped(row['contrast'], 120)}"
    if pd.isna(row["lower"]):
        return f"{entry} has no estimate with an interval."
    is_close = min(abs(row["lower"] - 0.5), abs(row["upper"] - 0.5)) < 0.01
    decimals = int(is_close or row["upper"] - row["lower"] < 0.03)
    estimate, lower, upper = (chance(row[key], decimals) for key in ("chance", "lower", "upper"))
    aside = ", draws aside" if digest.has_draws else ""
    return (
        f"{entry} beats an otherwise equal rival {estimate} of the time"
        f"{aside} (95% interval: {lower} to {upper})."
    )


def _on_leaders(digest: Digest) -> list[Statement]:
    table, design = digest.strengths, digest.fit.design
    if table is None:
        return []
    table, n_items = largest_league_only(table), len(table)
    n_outside = n_items - len(table)
    if has_leagues := "league" in table:
        table = table[table["league"] == 1]
    if "p_best" in table:
        found = _likeliest_leader(table["p_best"].sort_values(ascending=False, kind="stable"))
    else:
        found = _highest_estimate(table, digest.is_overconfident)
    headline, detail = found
    if has_leagues:
        detail = f"Among the {len(table):,} items of league 1 alone: {headline}. {detail}"
        headline = "No overall leader can be named"
    if digest.is_posterior and (data := digest.fit.data).has_referees:
        detail += f" {in_words(digest.fit.reliability(), data.weight.sum())}"
    if n_outside:
        detail += f" This leaves aside {counted(n_outside, 'item')} that never met the rest."
    detail += "".join(f" {sentence}" for sentence in what_strength_holds(design, names))
    if digest.referees is not None:
        if "taste" in digest.referees:
            headline += ", for the largest camp"
        detail += " This is the order by the careful referees."
    return [Statement(headline, detail)]


def _likeliest_leader(p_best: pd.Series) -> Statement:
    leader, best = name(p_best.index[0]), p_best.iloc[0]
    others = p_best.iloc[1:4]
    rivals = series(f"{name(item)} ({chance(p)})" for item, p in others[others >= 0.01].items())
    if best >= _PROBABLE:
        detail = f"The probability that it is the strongest of {len(p_best):,} is {chance(best)}."
        headline = f"{leader} is {'very likely' if best >= _SURE else 'probably'} the strongest"
        return Statement(headline, f"{detail} Next in line: {rivals}." if rivals else detail)
    detail = f"{leader} is the likeliest to be the strongest, with a probability of {chance(best)}"
    return Statement(
        "No clear leader", f"{detail}; then come {rivals}." if rivals else f"{detail}."
    )


def _highest_estimate(table: pd.DataFrame, is_overconfident: bool) -> Statement:
    if len(unbounded := table.index[table["estimate"] == np.inf]):
        detail = (
            f"{names(unbounded)} never lost to the main body of items, so this method gives no "
            'finite strength, however few the wins. A posterior (method="nuts") can weigh them.'
        )
        return Statement("This estimate cannot name a leader", detail)
    table = table[np.isfinite(table["estimate"])]
    if len(table) < 2:
        detail = 'Too few items have both won and lost. A posterior (method="nuts") can rank them.'
        return Statement("This estimate cannot name a leader", detail)
    leader, rest = name(table.index[0]), table.iloc[1:]
    if len(tied := table.index[np.isclose(table["estimate"], table["estimate"].iloc[0])]) > 1:
        return Statement("No clear leader", f"{names(tied)} share the highest estimate.")
    headline = f"{leader} has the highest estimated strength"
    if is_overconfident or pd.isna(table["lower"].iloc[0]):
        return Statement(headline, "This fit cannot say how sure that lead is.")
    close = rest.index[~(rest["upper"] < table["lower"].iloc[0])]
    if not len(close):
        return Statement(headline, "Its 95% interval lies above every other interval.")
    detail = f"Its 95% interval overlaps with {names(close, 3)}, so the lead may be luck."
    return Statement(f"{leader} is ahead, but the lead is not settled", detail)


def _on_groups(digest: Digest) -> list[Statement]:
    found = {g: _highest_estimate(t, digest.is_overconfident) for g, t in digest.groups.items()}
    return [Statement(f"By {name(group)}: {line}", why) for group, (line, why) in found.items()]


def _on_fading(digest: Digest) -> list[Statement]:
    fit = digest.fit
    if fit.likelihood.n_steps == 1:
        return []
    later, headline = fit.fading()[1:], "No clear difference between first and later places"
    if (later["upper"] < 1).any():
        headline = "Later places are noisier than the first"
    elif (later["lower"] > 1).any():
        headline = "Later places are more predictable than the first"
    return [Statement(headline, fit.likelihood.finding(fit))]


def _on_noise(digest: Digest) -> list[Statement]:
    table, spread = digest.strengths, digest.optional("heterogeneity")
    if table is None or spread is None:
        return []
    if not spread.differs:
        detail = "The data do not show that some are more erratic than others, nor rule it out."
        return [Statement("No clear difference in consistency", detail)]
    table = table.sort_values("noise", ascending=False)
    erratic = table.index[table["noise_lower"] > TYPICAL_NOISE]
    steady = table.index[table["noise_upper"] < TYPICAL_NOISE][::-1]
    kinds = {"More erratic": erratic, "Steadier": steady}
    said = [f"{kind} than is typical: {names(who)}." for kind, who in kinds.items() if len(who)]
    detail = " ".join(said) or "The data cannot say which: every interval allows typical noise."
    return [Statement("Some are more erratic than others", detail)]
