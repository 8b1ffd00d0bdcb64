"""The options that several commands share, and what each group of them does."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import bayesrank as br
from bayesrank.cli import messages
from bayesrank.cli.files import check_destinations
from bayesrank.cli.parsing import assignments, between_0_and_1, given
from bayesrank.errors import ModelError
from bayesrank.files import write_whole

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings


def option(section: str | None, metavar: str | None, help: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, rich_help_panel=section, **more)


Text = str | None
Count = int | None
Number = float | None
_file = partial(option, "Reading the file")
_column = partial(option, "Columns, where their names are not recognised", "COLUMN")
_result = partial(option, "Results in the file")
_sampling = partial(option, "Sampling", "N")

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet or PrefLib, plain or in gzip or zip; - is "
        "standard input. Several files are read as one.",
    ),
]
Format = Annotated[
    Literal["table", "csv", "json"],
    option(None, None, "csv and json give one table, in full precision."),
]
Formula = Annotated[str, option(None, "FORMULA", "Covariates, as in 'booster + C(tyre)'.")]
Drift = Annotated[
    str | None, option(None, "COLUMN", "Let strengths change along these dates or numbers.")
]
Groups = Annotated[
    list[str] | None,
    option(
        None, "COLUMN", "Give a column, or a crossing such as car:season, a random effect. "
        "Repeatable.", "--group",
    ),
]  # fmt: skip
Roles = Annotated[
    list[str] | None,
    option(
        None, "TERM=ROLE", "Set a term's role, condition or trait, as in age=trait. Repeatable.",
        "--role",
    ),
]  # fmt: skip
Prob = Annotated[float, option(None, "P", "The intervals' probability.", callback=between_0_and_1)]
Priors = Annotated[
    list[str] | None,
    option(None, "NAME=VALUE", "A prior's scale, as in effect=1. Repeatable.", "--prior"),
]
Seed = Annotated[Count, option(None, "N", "Make the result repeatable.", min=0)]
Report = Annotated[Path | None, option(None, "FILE.html", "Write a self-contained report.")]
Title = Annotated[Text, option(None, "TEXT", "The report's title; by default, the file's name.")]


@dataclass(frozen=True)
class Source:
    """Where the table is in a file."""

    where: Annotated[
        list[str] | None,
        _file(
            "COL=VALUE",
            "Keep these rows. Also !=, and <, <=, > or >= on numbers and dates, as in "
            "'date>=2023-06'. Repeatable.",
        ),
    ] = None
    header: Annotated[Count, _file("ROW", "The row of the names, from 1.", min=1)] = None
    no_header: Annotated[bool, _file(None, "There is no row of names.", "--no-header")] = False
    sheet: Annotated[Text, _file("NAME", "A workbook's sheet, by name or number from 1.")] = None
    member: Annotated[Text, _file("NAME", "A zip archive's file, or several, as '*.csv'.")] = None
    encoding: Annotated[Text, _file("NAME", "Such as cp1250.")] = None
    separator: Annotated[Text, _file("CHAR", "Such as ';', or tab.")] = None
    decimal: Annotated[Text, _file("CHAR", "The decimal mark, '.' or ','.")] = None
    dates: Annotated[Text, _file("dmy|mdy|ymd", "The order in dates such as 01/02/24.")] = None

    def options(self) -> dict[str, Any]:
        options = given(vars(self)) | {
            "where": self.where or None,
            "separator": "\t" if self.separator in ("tab", r"\t") else self.separator,
        }
        for name in [key.removeprefix("no_") for key in options if key.startswith("no_")]:
            if options.pop(f"no_{name}"):
                if name in options:
                    raise ModelError(f"Give only one of --{name} and --no-{name}.")
                options[name] = False
        return options


@dataclass(frozen=True)
class Reading(Source):
    """Every option of `br.read`."""

    layout: Annotated[
        Text,
        _file(
            "NAME",
            "long (a row per entry), pairs (a row per match), ranks (a row per contest, a column "
            "per item), sheet (a row per item, a column per contest), orderings (cells name "
            "the 1st, 2nd, ... choice), best-worst, or wins (a square matrix of counts).",
        ),
    ] = None
    contest: Annotated[Text, _column("The race, game or ranking; season:round joins two.")] = None
    item: Annotated[Text, _column("What is ranked.")] = None
    rank: Annotated[Text, _column("The place; lower is better.")] = None
    score: Annotated[Text, _column("Points; higher is better. For pairs, A,B.")] = None
    referee: Annotated[Text, _column("Who gave the ranking.")] = None
    weight: Annotated[Text, _column("A count of identical contests.")] = None
    no_weight: Annotated[bool, _column("A column of counts is a covariate.", "--no-weight")] = False
    side: Annotated[Text, _column("The team, whose members' strengths add up.")] = None
    no_side: Annotated[bool, _column("A column of teams is a covariate.", "--no-side")] = False
    best: Annotated[Text, _column("Best and worst: the one picked as best.")] = None
    worst: Annotated[Text, _column("Best and worst: the one picked as worst.")] = None
    a: Annotated[Text, _column("Pairs: one side.", "--a")] = None
    b: Annotated[Text, _column("Pairs: the other side.", "--b")] = None
    outcome: Annotated[Text, _column("Pairs: a/b/draw, 1/0/0.5 or the winner's name.")] = None
    winner: Annotated[Text, _column("Pairs: the winner, in place of --a and --outcome.")] = None
    loser: Annotated[Text, _column("Pairs: the loser.")] = None
    wins: Annotated[Text, _column("Pairs: counts of each side's wins, as A,B[,DRAWS].")] = None
    items: Annotated[Text, _column("Wide layouts: which, as x,y,z, first:last or a question.")] = (
        None
    )
    contests: Annotated[Text, _column("Sheet: which, as x,y,z or first:last.")] = None
    marks: Annotated[
        list[str] | None,
        _result(
            "MARK=MEANING",
            "As in WV=absent, PU=unranked or, for pairs, X=draw. Repeatable.",
            "--mark",
        ),
    ] = None
    unranked: Annotated[Text, _result("behind|drop", "What to do with a DNF.")] = None
    omitted: Annotated[
        Text, _result("absent|behind", "Items that a ranking omits; behind for top-k lists.")
    ] = None
    better: Annotated[
        Text, _result("higher|lower", "The results are ratings, points or times.")
    ] = None
    outcome_is: Annotated[
        Text, _result("code|name", "For items named like outcomes, as a or 1.")
    ] = None
    winners: Annotated[Text, _result("rows|columns", "A matrix of wins: who won.")] = None
    self_comparisons: Annotated[
        Text, _result("error|drop", "What to do where an item meets itself.")
    ] = None
    repeats: Annotated[
        Text, _result("error|best", "An item twice in one contest: best keeps its better result.")
    ] = None
    missing: Annotated[
        Text, _result("error|drop", "drop leaves out contests that lack a value the model uses.")
    ] = None

    def read(self, files: list[Path]) -> "Rankings":
        marks = dict(assignments("--mark", "WV=absent or WV=unranked", self.marks))
        options = self.options()
        options["marks"] = marks or None
        return br.read(files, **options)

    def read_aloud(self, files: list[Path]) -> "Rankings":
        """Read, and say how, and what was left out."""
        data = self.read(files)
        for sentence in data.reading:
            messages.note(sentence)
        for reason, count in data.left_out.items():
            messages.note("Left out: " + reason + f": {count:,}.")
        return data


@dataclass(frozen=True)
class Sampling:
    draws: Annotated[Count, _sampling("Per chain; by default 1,000, or more if needed.", min=4)] = (
        None
    )
    tune: Annotated[Count, _sampling("Tuning steps per chain; by default 250.", min=10)] = None
    chains: Annotated[Count, _sampling("By default 4.", min=1)] = None
    cores: Annotated[Count, _sampling("Chains at once; by default one per core.", min=1)] = None


@dataclass(frozen=True)
class Keeping:
    """The files that a fit leaves."""

    save: Annotated[Path | None, option(None, "FIT", "Save the fit, for predict.")] = None
    report: Report = None
    title: Title = None

    def check(self, *inputs: Path) -> None:
        if self.title is not None and not self.report:
            raise ModelError("--title names a report. Add --report FILE.html, or leave it out.")
        check_destinations({"--save": self.save, "--report": self.report}, *inputs)

    def write(self, result: Any, threshold: float | None = None) -> None:
        """`threshold` is the probability above which the report flags a referee."""
        if self.save:
            write_whole(self.save, result.save)
            messages.note(f"Saved the fit as {str(self.save)!r}.")
        if self.report:
            from bayesrank.report.of_fit import fit_report  # --help stays quick
            from bayesrank.report.page import worded_by

            with worded_by(messages.worded):
                if threshold is None:
                    result.report(self.report, title=self.title)
                else:
                    fit_report(result, self.report, self.title, threshold)
            messages.note(f"Wrote the report {str(self.report)!r}.")
