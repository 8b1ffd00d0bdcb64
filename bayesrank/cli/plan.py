"""`bayesrank plan`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import bayesrank as br
from bayesrank.cli import messages, options, output
from bayesrank.cli.options import Count, Number, Text, option
from bayesrank.cli.parsing import given, one_or_more, values
from bayesrank.cli.referees import Threshold

_jury = partial(option, "The jury")


@dataclass(frozen=True)
class PlannedJury:
    items: Annotated[Count, _jury("N", "By default 8.")] = None
    referees: Annotated[Count, _jury("N", "By default 100.")] = None
    items_per_referee: Annotated[Text, _jury("N,N,...", "Lengths of ranking to compare (5).")] = (
        None
    )
    rankings_per_referee: Annotated[Count, _jury("N", "By default 1.")] = None
    semi: Annotated[Count, _jury("N", "How many rank at random; by default a fifth.")] = None
    reversed: Annotated[Count, _jury("N", "How many rank in reverse.")] = None
    strength_sd: Annotated[Number, _jury("SD", "How far apart the items are (1.5).")] = None
    worths: Annotated[Text, _jury("LIST", "The items' worths, in place of an SD.")] = None


def plan(
    *,
    threshold: Threshold = None,
    replicates: Annotated[Count, option(None, "N", "Juries to simulate per length (20).")] = None,
    format: options.Format = "table",
    seed: options.Seed = None,
    jury: PlannedJury,
) -> None:
    """Say how many careless referees a jury of this size would expose.

    It simulates juries and fits each, for the rates of detection and of false accusation.

    Example: bayesrank plan --items 124 --referees 136 --items-per-referee 5,8
    """
    settings = vars(jury) | {
        "items_per_referee": one_or_more("items-per-referee", jury.items_per_referee),
        "worths": values("worths", jury.worths),
        "threshold": threshold,
        "replicates": replicates,
    }
    rates = br.plan_referees(**given(settings), seed=seed, progress=messages.progress())
    output.whole_table(rates, format)
