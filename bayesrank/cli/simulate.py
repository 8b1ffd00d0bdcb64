"""`bayesrank simulate`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import bayesrank as br
from bayesrank.cli import messages, options, output
from bayesrank.cli.files import check_destinations
from bayesrank.cli.options import Count, Number, Text, option
from bayesrank.cli.parsing import given, one_or_more, values
from bayesrank.errors import ModelError
from bayesrank.files import write_whole

_design = partial(option, "The design")


@dataclass(frozen=True)
class Writing:
    """Where simulated data go."""

    to: Annotated[
        Path | None, option(None, "FILE", "Write here, not to standard output.", "--output", "-o")
    ] = None
    truth: Annotated[Path | None, option(None, "FILE.json", "Write the true values too.")] = None
    format: Annotated[Literal["csv", "json", "table"], option(None, None, "Of the data.")] = "csv"
    seed: options.Seed = None

    def write(self, simulator: Callable[..., Any], settings: dict[str, Any]) -> None:
        check_destinations({"--output": self.to, "--truth": self.truth})
        if self.to and self.format != "csv":
            raise ModelError("--output writes CSV. For another --format, use standard output.")
        data, truth = simulator(**given(settings), seed=self.seed)
        if self.truth:
            known = {name: _plain(value) for name, value in vars(truth).items()}
            _write_text(self.truth, partial(output.write_json, known))
        if self.to:
            _write_text(self.to, partial(output.write_csv, data.to_frame()))
            messages.note(f"Wrote {data.n_contests:,} simulated contests to {str(self.to)!r}.")
        else:
            output.whole_table(data.to_frame(), self.format)


@dataclass(frozen=True)
class OutcomeOptions:
    effects: Annotated[
        Text, _design("LIST", "Effects of x1, x2, ..., as 1,0,0 or grip=1,mass=-0.5; '' for none.")
    ] = None
    strengths: Annotated[Text, _design("LIST", "As 1,0,-1 or ann=1,bo=0.")] = None
    strength_sd: Annotated[Number, _design("SD", "Draw Normal strengths with this SD.")] = None
    ties: Annotated[Number, _design("P", "The chance of a draw or a tie between equals.")] = None
    top: Annotated[Count, _design("N", "Rank only the best N of each contest.")] = None

    def settings(self) -> dict[str, Any]:
        lists = {name: values(name, getattr(self, name)) for name in ("effects", "strengths")}
        return vars(self) | lists


@dataclass(frozen=True)
class League:
    players: Annotated[Count, _design("N", "By default 200.")] = None
    games: Annotated[Count, _design("N", "Per player; by default 3.")] = None
    contests: Annotated[Count, _design("N", "The total, in place of --games.")] = None
    size: Annotated[Text, _design("N|N,M", "Sides per contest (6), or least and most.")] = None
    team_size: Annotated[Count, _design("N", "Players per side; by default 1.")] = None
    matchmaking: Annotated[Text, _design("fixed|random", "The same rivals, or new ones.")] = None
    correlation: Annotated[Number, _design("R", "Of neighbouring covariates (0.5).")] = None
    confounding: Annotated[Number, _design("X", "Add X times the strength to x1.")] = None
    noise: Annotated[Text, _design("gumbel|normal", "Plackett-Luce, or Thurstone.")] = None
    log_noise_sd: Annotated[Number, _design("SD", "How players differ in normal noise.")] = None


@dataclass(frozen=True)
class Jury:
    items: Annotated[Count, _design("N", "By default 8.")] = None
    referees: Annotated[Count, _design("N", "By default 100.")] = None
    items_per_referee: Annotated[Count, _design("N", "In a ranking; by default 5.")] = None
    rankings_per_referee: Annotated[Count, _design("N", "By default 1.")] = None
    worths: Annotated[Text, _design("LIST", "The items' worths; by default 1,2,4,...")] = None
    semi: Annotated[Count, _design("N", "How many rank at random; by default a fifth.")] = None
    reversed: Annotated[Count, _design("N", "How many rank in reverse.")] = None
    sharpness_sd: Annotated[Number, _design("SD", "How referees differ in log sharpness.")] = None
    personal_sd: Annotated[Number, _design("SD", "How far their own tastes differ.")] = None
    tastes: Annotated[Text, _design("N|LIST", "Camps of referees, or shares, as 0.7,0.3.")] = None


def racing(*, writing: Writing, league: League, outcomes: OutcomeOptions) -> None:
    """Players whose equipment changes from game to game.

    Example: bayesrank simulate racing --players 60 --seed 1 > league.csv
    """
    size = {"size": one_or_more("size", league.size)}
    writing.write(br.simulate.racing, vars(league) | outcomes.settings() | size)


def referees(*, writing: Writing, jury: Jury, outcomes: OutcomeOptions) -> None:
    """Referees, of whom some rank at random or in reverse.

    Example: bayesrank simulate referees --semi 10 --seed 1 > jury.csv
    """
    lists = {"worths": values("worths", jury.worths), "tastes": one_or_more("tastes", jury.tastes)}
    writing.write(br.simulate.referees, vars(jury) | outcomes.settings() | lists)


def _plain(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else value


def _write_text(path: Path, write: Callable[[TextIO], None]) -> None:
    def fill(scratch: Path) -> None:
        with scratch.open("w", encoding="utf-8", newline="") as stream:
            write(stream)

    write_whole(path, fill)
