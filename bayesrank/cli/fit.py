"""`bayesrank fit`."""

import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import bayesrank as br
from bayesrank.cli import messages, models, options, output, overview
from bayesrank.cli.leaderboard import Leaderboard
from bayesrank.cli.options import Keeping, Reading, Sampling, option
from bayesrank.cli.wording import MODELS
from bayesrank.errors import ModelError, Option, check_choice, listing

if TYPE_CHECKING:
    import pandas as pd

    from bayesrank.data.rankings import Rankings

_model = partial(option, "The model")


@dataclass(frozen=True)
class Variant:
    """The options that only some models take."""

    likelihood: Annotated[
        str | None, _model("ranking|pairwise", "The exact ranking, or a product over pairs.")
    ] = None
    adjust: Annotated[
        bool | None, _model(None, "Allow for better items having better covariates (on).")
    ] = None
    personal: Annotated[
        bool | None, _model(None, "Each referee has tastes of their own (if the data show it).")
    ] = None
    fading: Annotated[
        bool | None, _model(None, "bradley-terry: later places are noisier (if the data show it).")
    ] = None
    heterogeneous: Annotated[
        bool | None, _model(None, "thurstone: a noise scale per item (on).")
    ] = None
    nonnegative: Annotated[
        bool | None, _model(None, "conditional: no effect is below zero.", "--nonnegative")
    ] = None


def fit(
    *,
    files: options.Files,
    formula: options.Formula = "",
    groups: options.Groups = None,
    drift: options.Drift = None,
    roles: options.Roles = None,
    model: Annotated[
        Literal["bradley-terry", "thurstone", "conditional"],
        option(None, "NAME", "bradley-terry, thurstone or conditional."),
    ] = "bradley-terry",
    method: Annotated[
        str | None,
        option(
            None,
            "NAME",
            "nuts (the posterior) or mle; for bradley-terry also laplace (a quick posterior), map "
            "or mcem. By default nuts, or laplace on large data.",
        ),
    ] = None,
    table: Annotated[
        Literal["effects", "strengths", "history", "one-at-a-time"] | None,
        option(
            None,
            "NAME",
            "Print one whole table: effects, strengths, the history of strengths that drift, or "
            "the conditional model's one-at-a-time. For csv and json the default is effects if "
            "there are any, else strengths.",
        ),
    ] = None,
    of: Annotated[str | None, option(None, "GROUP", "Rank a group's levels, not items.")] = None,
    top: Annotated[int | None, option(None, "N", "Show only the best N.", min=1)] = None,
    prob: options.Prob = 0.95,
    format: options.Format = "table",
    priors: options.Priors = None,
    seed: options.Seed = None,
    update: Annotated[
        Path | None,
        option(None, "FIT", "Add the file's contests to this saved fit, whose model is kept."),
    ] = None,
    leaderboard: Leaderboard,
    keeping: Keeping,
    variant: Variant,
    sampling: Sampling,
    reading: Reading,
) -> None:
    """Estimate covariate effects and the strength of each item.

    Example: bayesrank fit results.csv --formula 'booster + C(tyre)' --group car
    """
    chosen: dict[str, Any] = {"formula": formula, "groups": groups or None, "drift": drift}
    chosen |= {"roles": models.roles_of(roles)} | vars(variant)
    specification, earlier = models.specify(MODELS[model], chosen, priors), None
    if update is not None:
        chosen |= {"model": model != "bradley-terry" or None, "method": method, "priors": priors}
        _check_update(chosen | {"formula": formula or None}, table)
        earlier = br.load(update)
        specification, method = earlier.model, earlier.method
        formula, groups = specification.formula, list(getattr(specification, "groups", ()))
        drift = getattr(specification, "drift", None)
        model = "conditional" if isinstance(specification, br.ConditionalPairwise) else model
    if table == "one-at-a-time":
        method = _method_one_at_a_time(model, method, keeping)
    models.check_method(specification, method or "nuts", sampling)
    view = leaderboard.options()
    has_effects, picks_strengths = bool(formula.strip() or groups), bool(of or top or view)
    if table is None and format != "table":
        table = "effects" if has_effects and not picks_strengths else "strengths"
    if table == "history":
        _check_history(drift, of, view)
    else:
        _check_table(table, model, has_effects or bool(drift), picks_strengths)
    keeping.check(*files)
    data = reading.read_aloud(files)
    _check_of(of, groups or [], data)
    leaderboard.check(data, of)

    if table == "one-at-a-time":
        output.whole_table(specification.one_at_a_time(data, prob), format)
        return
    if earlier is None:
        result = models.fitted(specification, data, method, seed, sampling)
    else:
        result = earlier.update(data, seed=seed, progress=messages.progress(), **vars(sampling))
    try:
        keeping.write(result)
    finally:  # a full disk must not cost the results of a long fit
        if table is None:
            _print_overview(result, of, top, prob, None if model == "conditional" else view)
        else:
            output.whole_table(_table(result, table, of or "item", top, prob, view), format)
    models.diagnose(result)


def _check_update(chosen: dict[str, Any], table: str | None) -> None:
    if names := [name for name, value in chosen.items() if value is not None]:
        raise ModelError(
            "--update keeps the saved fit's model and method. Leave out "
            + Option.named(names[0])
            + ", or fit all the contests afresh."
        )
    if table == "one-at-a-time":
        raise ModelError("--table one-at-a-time does not apply to --update. Leave it out.")


def _method_one_at_a_time(model: str, method: str | None, keeping: Keeping) -> str:
    if model != "conditional":
        raise ModelError("--table one-at-a-time needs --model conditional.")
    if method not in (None, "mle") or keeping != Keeping():
        raise ModelError(
            "--table one-at-a-time fits each term alone, by mle. It takes no other --method, and "
            "has no single fit for --save or --report."
        )
    return "mle"


def _check_table(table: str | None, model: str, has_effects: bool, picks_strengths: bool) -> None:
    if model == "conditional" and (table == "strengths" or picks_strengths):
        raise ModelError(
            "The conditional model has no strengths, so the options of a leaderboard do not "
            "apply. Use --model bradley-terry or thurstone."
        )
    if table == "effects" and not has_effects:
        raise ModelError("There are no effects to list. Give --formula or --group.")
    if table not in (None, "strengths") and picks_strengths:
        raise ModelError(
            f"The options of a leaderboard apply to strengths, not to --table {table}."
        )


def _check_history(drift: str | None, of: str | None, view: dict[str, Any]) -> None:
    if drift is None:
        raise ModelError("--table history needs --drift, such as --drift date.")
    if of is not None or set(view) - {"scale"}:
        raise ModelError("Of a leaderboard's options, --table history takes --top and --scale.")


def _check_of(of: str | None, groups: list[str], data: "Rankings") -> None:
    if of is not None and of != data.columns.item:
        check_choice("--of names the items or a --group. It", of, ["item", *groups])


def _table(
    result: Any, table: str, of: str, top: int | None, prob: float, view: dict[str, Any]
) -> "pd.DataFrame":
    if table == "strengths":
        return result.strengths(of, prob, **view).iloc[:top]
    if table == "history":
        return result.history(top and result.strengths().index[:top], prob, **view)
    return result.effects(prob)


def _print_overview(
    result: Any, of: str | None, top: int | None, prob: float, view: dict[str, Any] | None
) -> None:
    from bayesrank.results.meaning import what_strength_holds  # --help stays quick

    output.paragraph(result.title)
    if len(effects := result.effects(prob)):
        output.section(f"Effects, with {overview.intervals(prob)}", effects)
    for term, level in result.design.references.items():
        output.paragraph(f"The levels of {term} are measured from {level!r}.")
    if len(fading := result.fading(prob)) > 1:
        output.section(f"Factor on the scores by place, with {overview.intervals(prob)}", fading)
    if view is not None:
        overview.leaderboard(result.strengths(of or "item", prob, **view), top, prob, "Strengths")
        if of in (None, "item", result.data.columns.item) and "at" not in view:
            for sentence in what_strength_holds(result.data, result.design, listing):
                output.paragraph(sentence)
            overview.reliability(result)
    for group in () if of or view else result.design.listed_groups:
        levels, flag = result.strengths(group.name, prob), f"--of {shlex.quote(group.name)} "
        overview.leaderboard(levels, top, prob, "Group effects", flag)
