"""`bayesrank referees`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from bayesrank.cli import models, options, output, overview
from bayesrank.cli.options import Keeping, Reading, Sampling, option
from bayesrank.cli.parsing import between_0_and_1, given
from bayesrank.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd

_MOST_SUSPECTS = 40
_model = partial(option, "The model")

Threshold = Annotated[
    float | None,
    option(None, "P", "The probability that a verdict needs (0.5).", callback=between_0_and_1),
]


@dataclass(frozen=True)
class Mixture:
    reversed: Annotated[bool | None, _model(None, "Allow for rankings in reverse (on).")] = None
    sharpness: Annotated[bool | None, _model(None, "Let referees differ in noise (on).")] = None
    tastes: Annotated[int | None, _model("N", "Camps with opinions of their own (1).")] = None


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
    threshold: Threshold = None
    taste: Annotated[int | None, option(None, "N", "Whose strengths: camp N's.", min=1)] = None
    top: Annotated[int | None, option(None, "N", "Show only the best N items.", min=1)] = None
    prob: options.Prob = 0.95
    format: options.Format = "table"

    @property
    def chosen(self) -> str | None:
        """The one table to print, or None for an overview."""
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
    model = models.specify("PlackettLuceMixture", chosen | vars(mixture), priors)
    models.check_method(model, method, sampling)
    if method == "iterative":
        _check_iterative(view, mixture)
    _check_view(view, model)
    keeping.check(*files)
    result = models.fitted(model, reading.read_aloud(files), method, seed, sampling)
    try:
        keeping.write(result)
    finally:
        if view.chosen is None:
            _print_overview(result, view)
        elif view.chosen == "moves" and method == "nuts":
            trusting = models.fitted(model.trusting_everyone(), result.data, method, seed, sampling)
            output.whole_table(result.rank_moves(trusting).iloc[: view.top], view.format)
        else:
            output.whole_table(_table(result, view.chosen, view), view.format)
    models.diagnose(result)


def _check_iterative(view: View, mixture: Mixture) -> None:
    unused = {
        "--reversed": mixture.reversed,
        "--sharpness": mixture.sharpness,
        "--tastes": (mixture.tastes or 1) > 1,
        "--taste": view.taste,
        "--threshold": view.threshold,
        f"--table {view.table}": view.table == "tastes",
    }
    for flag, is_given in unused.items():
        if is_given:
            raise ModelError(f"{flag} does not apply to --method iterative. Leave it out.")


def _check_view(view: View, model: Any) -> None:
    tables = {"threshold": ["referees"], "taste": ["strengths"], "top": ["strengths", "moves"]}
    for name, applies_to in tables.items():
        if getattr(view, name) and view.chosen not in (None, *applies_to):
            raise ModelError(f"--{name} does not apply to --table {view.chosen}. Leave it out.")
    if (view.taste or 1) > model.tastes:
        raise ModelError(f"--taste {view.taste} needs --tastes {view.taste} or more.")
    if view.table == "effects" and not model.formula.strip():
        raise ModelError("There are no effects to list. Give --formula.")


def _table(result: Any, table: str, view: View) -> "pd.DataFrame":
    if table == "referees":
        return result.referees(**given({"threshold": view.threshold}))
    if table == "strengths":
        return result.strengths(prob=view.prob, **given({"taste": view.taste})).iloc[: view.top]
    if table == "moves":
        return result.rank_moves().iloc[: view.top]
    if table == "shares" and result.method == "iterative":
        return result.shares()
    return getattr(result, table)(view.prob)


def _print_overview(result: Any, view: View) -> None:
    output.paragraph(result.title)
    _print_suspects(_table(result, "referees", view))
    shown = {
        "shares": result.has_posterior,
        "tastes": result.model.tastes > 1,
        "effects": bool(result.design.effect_names),
    }
    for table in filter(shown.get, shown):
        title = f"{table.capitalize()}, with {overview.intervals(view.prob)}"
        output.section(title, _table(result, table, view))
    strengths = result.strengths(prob=view.prob, **given({"taste": view.taste}))
    camp = f" of camp {view.taste or 1}" * shown["tastes"]
    overview.leaderboard(strengths, view.top, view.prob, f"Strengths by careful referees{camp}")


def _print_suspects(verdicts: "pd.DataFrame") -> None:
    """Print those who were not cleared, the surest first."""
    suspects = verdicts[verdicts["verdict"] != "referee"]
    if suspects.empty:
        output.heading(f"None of {len(verdicts):,} referees is flagged")
        output.paragraph("--table referees lists them all.")
        return
    is_posterior = "p_semi" in suspects
    doubt = -(suspects.p_semi + suspects.p_reversed) if is_posterior else suspects.log_ratio
    surest = suspects.iloc[doubt.to_numpy().argsort(kind="stable")[:_MOST_SUSPECTS]]
    output.section(f"{len(suspects):,} of {len(verdicts):,} referees are flagged", surest)
    more = f"... and {len(suspects) - len(surest):,} more: " * (len(surest) < len(suspects))
    output.paragraph(f"{more}--table referees lists everyone.")
