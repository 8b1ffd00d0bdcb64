"""`bayesrank backtest`."""

from typing import TYPE_CHECKING, Annotated, Literal

import bayesrank as br
from bayesrank.cli import messages, models, options, output
from bayesrank.cli.fit import Variant
from bayesrank.cli.options import Keeping, Reading, Sampling, option
from bayesrank.cli.wording import MODELS

if TYPE_CHECKING:
    from bayesrank.forecasting.result import Backtest


def backtest(
    *,
    files: options.Files,
    start: Annotated[str, option(None, "TIME", "The first to forecast, as in 2023-01-01 or 2023.")],
    formula: options.Formula = "",
    groups: options.Groups = None,
    drift: options.Drift = None,
    time: Annotated[
        str | None, option(None, "COLUMN", "The dates or numbers; by default those of --drift.")
    ] = None,
    odds: Annotated[
        list[str] | None,
        option(None, "COLUMN", "Decimal odds to compare with. Repeat it to name those of a draw."),
    ] = None,
    roles: options.Roles = None,
    model: Annotated[
        Literal["bradley-terry", "thurstone"], option(None, "NAME", "bradley-terry or thurstone.")
    ] = "bradley-terry",
    method: Annotated[
        str | None, option(None, "NAME", "As for fit; by default laplace, or nuts for thurstone.")
    ] = None,
    table: Annotated[
        Literal["contests", "entries", "gains", "calibration"] | None,
        option(
            None,
            "NAME",
            "Print one whole table: contests (the default for csv and json), entries, gains or "
            "calibration.",
        ),
    ] = None,
    format: options.Format = "table",
    report: options.Report = None,
    title: options.Title = None,
    priors: options.Priors = None,
    seed: options.Seed = None,
    variant: Variant,
    reading: Reading,
) -> None:
    """Forecast each contest from earlier times only, and score the forecasts.

    Example: bayesrank backtest results.csv --start 2023-01-01 --drift date --odds odds
    """
    chosen = {"formula": formula, "groups": groups or None, "roles": models.roles_of(roles)}
    specification = models.specify(MODELS[model], chosen | {"drift": drift} | vars(variant), priors)
    models.check_method(specification, method or "nuts", Sampling())
    keeping = Keeping(report=report, title=title)
    keeping.check(*files)
    data, progress = reading.read_aloud(files), messages.progress()
    result = br.backtest(
        specification, data, start, time, odds or None, method, seed=seed or 0, progress=progress
    )
    try:
        keeping.write(result)
    finally:  # a full disk must not cost the results
        if table is None and format == "table":
            _print_overview(result)
        else:
            output.whole_table(getattr(result, table or "contests"), format)
    for note in result.notes:
        messages.note(note)


def _print_overview(result: "Backtest") -> None:
    output.paragraph(result.title)
    output.heading("Accuracy")
    for headline, detail in result.findings():
        output.paragraph(f"{headline}. {detail}")
    output.section("Calibration, with the range that luck allows", result.calibration)
