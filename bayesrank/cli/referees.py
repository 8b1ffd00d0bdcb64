"""`bayesrank referees` and `bayesrank evidence`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import bayesrank as br
from bayesrank.cli import models, options, output, overview
from bayesrank.cli.leaderboard import Leaderboard
from bayesrank.cli.options import Keeping, Reading, Sampling, option
from bayesrank.cli.parsing import between_0_and_1, given
from bayesrank.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd

_MOST_SUSPECTS = 40
_DETAILS = ["as_listed", "taste", "p_taste"]
_model = partial(option, "The model")

Threshold = Annotated[
    float | None,
    option(None, "P", "The probability that a verdict needs (0.5).", callback=between_0_and_1),
]


@dataclass(frozen=True)
class Mixture:
    reversed: Annotated[bool | None, _model(None, "Allow for rankings in reverse (on).")] = None
    sharpness: Annotated[bool | None, _model(None, "Let referees differ in noise (on).")] = None
    habit: Annotated[bool | None, _model(None, "Allow for following the order shown (on).")] = None
    personal: Annotated[bool | None, _model(None, "Give each their own tastes (if seen).")] = None
    tastes: Annotated[str | None, _model("N|auto", "Camps of opinion (as many as needed).")] = None

    def options(self) -> dict[str, Any]:
        is_number = self.tastes is not None and self.tastes.removeprefix("-").isdecimal()
        return vars(self) | ({"tastes": int(str(self.tastes))} if is_number else {})


@dataclass(frozen=True)
class View:
    """Which of a fit's tables to print, and how."""

    table: Annotated[
        Literal["referees", "strengths", "moves", "shares", "tastes", "effects"] | None,
        option(
            None,
            "NAME",
            "Print one whole table: referees (the default for csv and json), strengths, moves "
            "(against a fit that trusts everyone), shares, tastes or effects.",
        ),
    ] = None
    evidence: Annotated[
        str | None, option(None, "REFEREE", "Print their rankings beside the panel's order.")
    ] = None
    threshold: Threshold = None
    taste: Annotated[int | None, option(None, "N", "Whose strengths: camp N's.", min=1)] = None
    top: Annotated[int | None, option(None, "N", "Show only the best N items.", min=1)] = None
    prob: options.Prob = 0.95
    format: options.Format = "table"

    @property
    def chosen(self) -> str | None:
        """The one table to print, or None for an overview."""
        if self.evidence is not None:
            return self.table or "evidence"
        if self.table or self.format == "table":
            return self.table
        return "strengths" if self.top or self.taste else "referees"


def referees(
    *,
    files: options.Files,
    method: Annotated[
        str, option(None, "NAME", "nuts (a probability each), or the iterative detector.")
    ] = "nuts",
    formula: options.Formula = "",
    roles: options.Roles = None,
    view: View,
    leaderboard: Leaderboard,
    priors: options.Priors = None,
    seed: options.Seed = None,
    keeping: Keeping,
    mixture: Mixture,
    sampling: Sampling,
    reading: Reading,
) -> None:
    """Find who ranked carelessly, and the order without them.

    Example: bayesrank referees reviews.xlsx --threshold 0.9

    To see beforehand what a jury of a given size can show, use bayesrank plan.
    """
    chosen = {"formula": formula, "roles": models.roles_of(roles)}
    model = models.specify("PlackettLuceMixture", chosen | mixture.options(), priors)
    models.check_method(model, method, sampling)
    if method == "iterative":
        _check_iterative(view, mixture)
    ranking = given({"taste": view.taste}) | leaderboard.options()
    if leaderboard.options() and view.format != "table" and view.evidence is None:
        view = replace(view, table=view.table or "strengths")
    _check_view(view, model, ranking)
    keeping.check(*files)
    data = reading.read_aloud(files)
    _check_names(data, view, leaderboard)
    result = models.fitted(model, data, method, seed, sampling)
    try:
        keeping.write(result, view.threshold)
    finally:
        if view.chosen is None:
            _print_overview(result, view, ranking)
        elif view.chosen == "moves" and method == "nuts":
            trusting = models.fitted(model.trusting_everyone(), result.data, method, seed, sampling)
            output.whole_table(result.rank_moves(trusting).iloc[: view.top], view.format)
        else:
            output.whole_table(_table(result, view.chosen, view, ranking), view.format)
    models.diagnose(result)


def evidence(
    *,
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="From bayesrank referees --save.")],
    referee: Annotated[str, typer.Argument(metavar="REFEREE", help="As named in the data.")],
    format: options.Format = "table",
) -> None:
    """Set a referee's rankings beside the panel's order, the most surprising first.

    Example: bayesrank evidence reviews.nc r17
    """
    output.whole_table(br.load(saved).evidence(referee), format)


def _check_names(data: Any, view: View, leaderboard: Leaderboard) -> None:
    """Refuse a slip before a long fit, not after it."""
    from bayesrank.models.mixture.panel import Panel
    from bayesrank.numerics.contests import Contests

    at = leaderboard.options().get("at", {})
    named = [view.evidence, at.pop("referee", None), at.pop(data.columns.referee, None)]
    Panel.of(data, Contests.of(data)).positions([name for name in named if name is not None])
    replace(leaderboard, at=[f"{name}={value}" for name, value in at.items()]).check(data)


def _check_iterative(view: View, mixture: Mixture) -> None:
    unused = {
        "--reversed": mixture.reversed,
        "--sharpness": mixture.sharpness,
        "--habit": mixture.habit,
        "--personal": mixture.personal,
        "--tastes": mixture.tastes not in (None, "1", "auto"),
        "--taste": view.taste,
        "--threshold": view.threshold,
        f"--table {view.table}": view.table == "tastes",
    }
    for flag, is_given in unused.items():
        if is_given:
            raise ModelError(f"{flag} does not apply to --method iterative. Leave it out.")


def _check_view(view: View, model: Any, ranking: dict[str, Any]) -> None:
    tables = {"threshold": ["referees"], "evidence": ["evidence"], "top": ["strengths", "moves"]}
    tables = {name: tables[name] for name in tables if getattr(view, name) is not None}
    for name, applies_to in (tables | dict.fromkeys(ranking, ("strengths",))).items():
        if view.chosen not in (None, *applies_to):
            table = "--evidence" if view.chosen == "evidence" else f"--table {view.chosen}"
            raise ModelError(f"--{name.replace('_', '-')} does not apply to {table}. Leave it out.")
    if model.tastes != "auto" and (view.taste or 1) > model.tastes:
        raise ModelError(f"--taste {view.taste} needs --tastes {view.taste} or more.")
    if view.table == "effects" and not model.formula.strip():
        raise ModelError("There are no effects to list. Give --formula.")


def _table(result: Any, table: str, view: View, ranking: dict[str, Any]) -> "pd.DataFrame":
    if table == "referees":
        return result.referees(**given({"threshold": view.threshold}))
    if table == "evidence":
        return result.evidence(view.evidence)
    if table == "strengths":
        return result.strengths(prob=view.prob, **ranking).iloc[: view.top]
    if table == "moves":
        return result.rank_moves().iloc[: view.top]
    if table == "shares" and result.method == "iterative":
        return result.shares()
    return getattr(result, table)(view.prob)


def _print_overview(result: Any, view: View, ranking: dict[str, Any]) -> None:
    from bayesrank.models.mixture.verdicts import names_nobody

    output.paragraph(result.title)
    if reason := names_nobody(result):
        output.heading("No verdicts")
        output.paragraph(reason)
    else:
        _print_suspects(_table(result, "referees", view, ranking), view.threshold)
    shown = {
        "shares": result.has_posterior,
        "tastes": result.model.tastes > 1,
        "effects": bool(result.design.effect_names),
    }
    for table in filter(shown.get, shown):
        title = f"{table.capitalize()}, with {overview.intervals(view.prob)}"
        output.section(title, _table(result, table, view, ranking))
    strengths = result.strengths(prob=view.prob, **ranking)
    title = "Strengths" if "at" in ranking else "Strengths by careful referees"
    if shown["tastes"] and "at" not in ranking:
        title += f" of camp {view.taste or 1}"
    overview.leaderboard(strengths, view.top, view.prob, title)
    if "at" not in ranking:
        overview.reliability(result)


def _print_suspects(verdicts: "pd.DataFrame", threshold: float | None) -> None:
    """Print those who were not cleared, the surest first."""
    from bayesrank.models.mixture.verdicts import most_doubted_first, without_absent_classes
    from bayesrank.report.doubted import EVEN_ODDS, is_doubted, is_torn, people, tally

    threshold = threshold or EVEN_ODDS
    verdicts = without_absent_classes(verdicts).drop(columns=_DETAILS, errors="ignore")
    doubted, torn = is_doubted(verdicts, threshold), is_torn(verdicts, threshold)
    if not doubted.any():
        output.heading(f"None of {people(verdicts).sum():,.0f} referees is flagged")
        output.paragraph("--table referees lists them all.")
        return
    suspects = verdicts.assign(verdict=verdicts["verdict"].mask(torn, "unclear"))[doubted]
    suspects = most_doubted_first(suspects)
    output.section(f"{tally(verdicts, doubted)} are flagged", suspects.iloc[:_MOST_SUSPECTS])
    if torn.any():
        output.paragraph(
            f"unclear: the ways of being careless pass {threshold:g} together, but none does "
            "alone, so in the whole table the verdict is referee."
        )
    n_more = people(suspects).iloc[_MOST_SUSPECTS:].sum()
    more = f"... and {n_more:,.0f} more: " if n_more else ""
    output.paragraph(f"{more}--table referees lists everyone; --evidence NAME shows why.")
