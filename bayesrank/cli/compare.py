"""`bayesrank compare`."""

import dataclasses
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import bayesrank as br
from bayesrank.cli import messages, models, options, output, overview
from bayesrank.cli.options import Keeping, Reading, Sampling, option
from bayesrank.cli.parsing import given
from bayesrank.errors import BayesRankError, ModelError, check_choice, message_of

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings
    from bayesrank.results.fit import Fit


class Approach(NamedTuple):
    model: str
    method: str

    @property
    def is_sampled(self) -> bool:
        return "chains" in getattr(br, self.model).methods[self.method].options


APPROACHES = {
    "bradley-terry": Approach("BradleyTerry", "nuts"),
    "thurstone": Approach("Thurstone", "nuts"),
    "mixture": Approach("PlackettLuceMixture", "nuts"),
    "conditional": Approach("ConditionalPairwise", "mle"),
    "mle": Approach("BradleyTerry", "mle"),
    "map": Approach("BradleyTerry", "map"),
    "mcem": Approach("BradleyTerry", "mcem"),
}
_TABLES = ("effects", "predictive", "diagnostics")
_DETAILS = ["scale", "z", "model", "high_k"]


def compare(
    *,
    files: options.Files,
    formula: options.Formula = "",
    groups: options.Groups = None,
    roles: options.Roles = None,
    fits: Annotated[
        str | None,
        option(None, "NAMES", f"Only these, with commas between: {', '.join(APPROACHES)}."),
    ] = None,
    table: Annotated[
        Literal["effects", "predictive", "diagnostics"] | None,
        option(
            None,
            "NAME",
            "Print one whole table: effects, predictive or diagnostics. By default csv gives the "
            "first that has rows, and json an object with all three and the verdict.",
        ),
    ] = None,
    refit: Annotated[bool, option(None, None, "Refit in folds where LOO is unreliable.")] = True,
    folds: Annotated[int | None, option(None, "N", "For refitting; by default 10.", min=2)] = None,
    prob: options.Prob = 0.95,
    format: options.Format = "table",
    priors: options.Priors = None,
    seed: options.Seed = None,
    report: options.Report = None,
    title: options.Title = None,
    sampling: Sampling,
    reading: Reading,
) -> None:
    """Fit each approach that suits the data, and say which to trust.

    Example: bayesrank compare results.csv --formula 'booster + C(tyre)'
    """
    names = _names(fits)
    if table == "effects" and not (formula.strip() or groups):
        raise ModelError("There are no effects to list. Give --formula or --group.")
    is_sampled = any(APPROACHES[name].is_sampled for name in names or APPROACHES)
    if (unused := list(given(vars(sampling)))) and not is_sampled:
        raise ModelError(f"--{unused[0]} does not apply, as none of --fits is sampled.")
    if folds and not refit:
        raise ModelError("--folds does not apply with --no-refit. Leave it out.")
    settings: dict[str, Any] = {
        "formula": formula,
        "roles": models.roles_of(roles),
        "priors": br.Priors.of(models.priors_of(priors)),
    }
    settings |= {"groups": groups} if groups else {}
    keeping = Keeping(report=report, title=title)
    keeping.check(*files)
    data = reading.read_aloud(files)
    model = br.BradleyTerry(**settings)
    model.design(model.usable(data))  # a fault of the formula is no reason to skip

    suited = names or [name for name in APPROACHES if name != "mixture" or data.has_referees]
    fitted = dict(_fit_each(suited, settings, data, seed, sampling))
    if len(fitted) < 2:
        raise ModelError("Fewer than two approaches ran, so there is nothing to compare.")
    messages.note("Scoring the fits...")
    chosen = given({"folds": folds, "seed": seed})
    comparison = br.compare(fitted, refit=refit, prob=prob, progress=messages.progress(), **chosen)
    try:
        keeping.write(comparison)
    finally:
        _print(comparison, table, format, prob)


def _names(fits: str | None) -> list[str]:
    if fits is None:
        return []
    names = list(dict.fromkeys(name.strip() for name in fits.split(",")))
    for name in names:
        check_choice("A name in --fits", name, APPROACHES)
    if len(names) < 2:
        raise ModelError("--fits needs two names or more, as in --fits bradley-terry,conditional.")
    return names


def _fit_each(
    names: Sequence[str],
    settings: dict[str, Any],
    data: "Rankings",
    seed: int | None,
    sampling: Sampling,
) -> Iterator[tuple[str, "Fit"]]:
    for name in names:
        kind, method = getattr(br, APPROACHES[name].model), APPROACHES[name].method
        known = {field.name for field in dataclasses.fields(kind)}
        used = sampling if APPROACHES[name].is_sampled else Sampling()
        try:
            if "groups" in settings.keys() - known:
                raise ModelError("It takes no --group, so it would answer another question.")
            with messages.about(name):
                result = models.fitted(kind(**settings), data, method, seed, used)
        except BayesRankError as reason:
            messages.warning(f"Skipped {name}. " + message_of(reason))
        else:
            yield name, result


def _print(comparison: Any, table: str | None, format: str, prob: float) -> None:
    if table is None and format == "table":
        _print_overview(comparison, prob)
    elif table is None and format == "json":
        tables = {name: output.records(getattr(comparison, name)) for name in _TABLES}
        words = {name: getattr(comparison, name) for name in ("notes", "recommended", "verdict")}
        output.write_json(tables | words, sys.stdout)
    else:
        table = table or ("effects" if len(comparison.effects) else "predictive")
        output.whole_table(getattr(comparison, table), format)
        for sentence in (*comparison.notes, comparison.verdict):
            messages.note(sentence)


def _print_overview(comparison: Any, prob: float) -> None:
    scores = comparison.predictive
    by_pairs = scores["conditional"].notna() & scores["elpd"].isna()
    rematches = scores.loc[by_pairs, ["conditional", "conditional_se"]]
    sections = {
        f"Effects as log-odds, with {overview.intervals(prob)}": comparison.effects,
        f"Predictive accuracy, by {comparison.unit}": scores[~by_pairs],
        "Predictive accuracy of the effects alone, on held-out rematches": rematches,
        "Diagnostics": comparison.diagnostics,
    }
    for title, table in sections.items():
        if len(table):
            shown = table.drop(columns=_DETAILS, errors="ignore").dropna(axis="columns", how="all")
            output.section(title, shown)
    for title, paragraphs in {"Notes": comparison.notes, "Verdict": [comparison.verdict]}.items():
        if paragraphs:
            output.heading(title)
            output.paragraph("\n".join(map(messages.worded, paragraphs)).replace("\n", "\n\n"))
