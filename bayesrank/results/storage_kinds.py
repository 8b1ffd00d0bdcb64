"""The only classes that a saved fit may hold, under the names that files know them by.

Files hold these names and the classes' field names, so neither may ever change meaning. A class
can move: edit its place here. A new field needs a default.
"""

import importlib
from typing import Any

FITS = {
    "bradley-terry posterior": "results.bradley_terry:BradleyTerryPosterior",
    "bradley-terry estimate": "results.point_bradley_terry:BradleyTerryEstimate",
    "thurstone posterior": "results.thurstone:ThurstonePosterior",
    "thurstone estimate": "results.point_thurstone:ThurstoneEstimate",
    "mixture posterior": "results.mixture:MixturePosterior",
    "mixture iterative": "results.mixture_iterative:IterativeFit",
    "conditional posterior": "results.conditional_posterior:ConditionalPosterior",
    "conditional estimate": "results.conditional:ConditionalEstimate",
    "conditional cluster estimate": "results.conditional:ClusterEstimate",
}
PARTS = {
    "bradley-terry": "models.bradley_terry:BradleyTerry",
    "thurstone": "models.thurstone:Thurstone",
    "mixture": "models.mixture:PlackettLuceMixture",
    "conditional": "models.conditional:ConditionalPairwise",
    "priors": "models.priors:Priors",
    "rankings": "data.rankings:Rankings",
    "columns": "data.assembly:Columns",
    "design": "data.design:Design",
    "group": "data.design:Group",
    "pair counts": "kernels.strata:PairCounts",
}
_PLACES = FITS | PARTS
_KINDS = {f"bayesrank.{place}": kind for kind, place in _PLACES.items()}


def kind_of(value: object) -> str | None:
    """The name of a value's class in a file, if it has one."""
    return _KINDS.get(f"{type(value).__module__}:{type(value).__qualname__}")


def class_of(kind: str) -> Any:
    """Import a kind's class only now, so that loading a point fit needs no ArviZ."""
    module, name = _PLACES[kind].split(":")
    return getattr(importlib.import_module(f"bayesrank.{module}"), name)
