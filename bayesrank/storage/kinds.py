"""The only classes that a saved fit may hold, under the names that files know them by.

Files hold these names and the classes' field names, so neither may ever change meaning. A class
can move: edit its place here. A new field needs a default.
"""

import importlib
from typing import Any

FITS = {
    "bradley-terry posterior": "models.bradley_terry.posterior:BradleyTerryPosterior",
    "bradley-terry estimate": "models.bradley_terry.estimate:BradleyTerryEstimate",
    "thurstone posterior": "models.thurstone.posterior:ThurstonePosterior",
    "thurstone estimate": "models.thurstone.estimate:ThurstoneEstimate",
    "mixture posterior": "models.mixture.posterior:MixturePosterior",
    "mixture iterative": "models.mixture.iterative:IterativeFit",
    "conditional posterior": "models.conditional.posterior:ConditionalPosterior",
    "conditional estimate": "models.conditional.fit:ConditionalEstimate",
    "conditional cluster estimate": "models.conditional.fit:ClusterEstimate",
}
PARTS = {
    "bradley-terry": "models.bradley_terry.model:BradleyTerry",
    "thurstone": "models.thurstone.model:Thurstone",
    "mixture": "models.mixture.model:PlackettLuceMixture",
    "conditional": "models.conditional.model:ConditionalPairwise",
    "priors": "terms.priors:Priors",
    "rankings": "data.rankings:Rankings",
    "columns": "data.assembly:Columns",
    "design": "terms.design:Design",
    "group": "terms.design:Group",
    "pair counts": "models.conditional.kernels.strata:PairCounts",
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
