"""What a saved fit holds: each kind of record, and the type and shape of each of its fields.

Files hold these names of kinds and fields, so a released one never changes meaning. The classes
are free to change: docs/reference/saving.md says what to edit here when they do.
"""

import numpy as np
import pandas as pd

from bayesrank.storage.fields import (
    ANY,
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Added,
    Array,
    Draws,
    Field,
    Formula,
    Keyed,
    Kind,
    LabelArray,
    Matrix,
    Maybe,
    Part,
    Plain,
    Positions,
    Schema,
    Shaped,
    Size,
    Tuple,
)

FORMAT = 2
"""Raise this whenever the last release could not read what is written."""


def _numbers(*shape: Size) -> Array:
    return Array(np.float64, *shape)


def _flags(length: Size) -> Array:
    return Array(np.bool_, length)


_SENTENCES = Tuple(TEXT)

_DATA = {
    "rankings": Kind(
        "data.rankings:Rankings",
        {
            "items": LabelArray("items"),
            "contests": LabelArray("contests"),
            "referees": LabelArray("referees"),
            "starts": Array(np.int64, None),
            "weight": _numbers("contests"),
            "referee": Positions("contests", among="referees"),
            "item": Positions("entries", among="items"),
            "place": Array(np.int32, "entries"),
            "unranked": _flags("entries"),
            "side": Maybe(Array(np.int32, "entries")),
            "covariates": Shaped(pd.DataFrame, "entries", None),
            "row": Shaped(np.ndarray | pd.Index, "entries"),
            "columns": Part("columns"),
            "has_referees": FLAG,
            "as_listed": Maybe(_flags("contests")),
            "left_out": Keyed(NUMBER),
            "reading": _SENTENCES,
            "sides": Maybe(LabelArray(None)),
            "shown": Added(Maybe(Array(np.int32, "entries")), earlier=None),
            "missing": Added(TEXT, earlier="error"),
            "sources": Added(Tuple(TEXT), earlier=()),
        },
    ),
    "columns": Kind(
        "data.assembly:Columns",
        {
            "contest": ANY,
            "item": ANY,
            "side": ANY,
            "referee": ANY,
            "pairs": Added(Tuple(ANY), earlier=()),
        },
    ),
}

_MODEL: dict[str, Field] = {
    "formula": TEXT,
    "priors": Part("priors"),
    "roles": Added(Maybe(Keyed(TEXT)), earlier=None),
}
_STRENGTH_MODEL = _MODEL | {
    "groups": Tuple(TEXT),
    "likelihood": TEXT,
    "adjust": ANY,
    "drift": Added(Maybe(TEXT), earlier=None),
    "personal": Added(ANY, earlier=False),
}
_MODELS = {
    "bradley-terry": Kind(
        "models.bradley_terry.model:BradleyTerry",
        _STRENGTH_MODEL | {"fading": Added(ANY, earlier=False)},
    ),
    "thurstone": Kind("models.thurstone.model:Thurstone", _STRENGTH_MODEL | {"heterogeneous": ANY}),
    "mixture": Kind(
        "models.mixture.model:PlackettLuceMixture",
        {
            **_MODEL,
            "reversed": FLAG,
            "sharpness": FLAG,
            "tastes": COUNT,
            "personal": Added(FLAG, earlier=False),
            "habit": Added(FLAG, earlier=False),
        },
    ),
    "conditional": Kind(
        "models.conditional.model:ConditionalPairwise", _MODEL | {"nonnegative": ANY}
    ),
}
_PRIORS = Kind(
    "terms.priors:Priors",
    {
        "effect": NUMBER,
        "indicator": NUMBER,
        "strength_sd": Maybe(NUMBER),
        "group_sd": NUMBER,
        "draw": NUMBER,
        "noise_sd": NUMBER,
        "sharpness_sd": NUMBER,
        "careful": NUMBER,
        "semi": NUMBER,
        "reversed": NUMBER,
        "taste": NUMBER,
        "habit": Added(NUMBER, earlier=0.25),
        "personal_sd": Added(NUMBER, earlier=1.0),
        "variance_shape": NUMBER,
        "variance_scale": NUMBER,
        "drift_sd": Added(NUMBER, earlier=1.0),
        "fading": Added(NUMBER, earlier=0.5),
    },
)

_RANDOM_TERM: dict[str, Field] = {
    "name": TEXT,
    "levels": LabelArray("levels"),
    "codes": Positions("entries", among="levels"),
}
_GROUP = _RANDOM_TERM | {"crossed": Tuple(TEXT), "suffix": TEXT}
_RANDOM_TERMS = {
    "walk": Kind(
        "terms.walk:Walk",
        {
            "name": TEXT,
            "levels": LabelArray("levels"),
            "kind": TEXT,
            "starts": Array(np.int64, None),
            "times": _numbers("nodes"),
            "codes": Positions("entries", among="nodes"),
        },
        own_sizes=("levels",),
    ),
    "group": Kind("terms.groups:Group", _GROUP, own_sizes=("levels",)),
    "personal": Kind("terms.personal:Personal", _GROUP, own_sizes=("levels",)),
}
_DESIGN = {
    "design": Kind(
        "terms.design:Design",
        {
            "effect_names": Tuple(TEXT, "terms"),
            "matrix": Matrix("entries", "terms"),
            "scale": _numbers("terms"),
            "varies_within_item": _flags("terms"),
            "strengths": Part("strengths"),
            "groups": Tuple(Part(*_RANDOM_TERMS)),
            "encoder": Formula("formula", "blocks", "memory", "origin"),
            "roles": Part("roles"),
        },
    ),
    "strengths": Kind(
        "terms.term:Strengths",
        {"name": TEXT, "levels": LabelArray("items"), "codes": Positions("entries", among="items")},
    ),
    "roles": Kind(
        "terms.roles:Roles",
        {
            "is_trait": _flags("terms"),
            "follows_results": _flags("terms"),
            "adjusted": Positions("adjusted terms", among="terms", dtype=np.integer),
            "item_means": Matrix("items", "adjusted terms"),
            "centre": _numbers("adjusted terms"),
            "latest": Matrix("items", "terms"),
            "last_entry": Positions("items", among="entries", dtype=np.integer),
            "trait_columns": Added(Tuple(TEXT), earlier=()),
        },
    ),
}

_POSTERIORS = {
    "sampled": Kind(
        "inference.sampled:SampledPosterior",
        {
            "trace": Draws(
                strength=("items",),  # and strength_2, ..., for further tastes
                noise=("items",),
                effect=("terms",),
                adjustment=("adjusted terms",),
            )
        },
    ),
    "gaussian": Kind(
        "inference.laplace.posterior:GaussianPosterior",
        {
            "sizes": Keyed(Plain(int)),
            "labels": Keyed(LabelArray(None)),
            "centre": _numbers("parameters"),
            "covariance": Part("covariance"),
            "sd_names": Tuple(Plain(str), "random terms"),
            "sds": Array(np.float64, "draws", "random terms"),
            "shifts": Array(np.float64, "draws", "random terms"),
            "response": Array(np.float64, "parameters", "random terms"),
            "seed": Plain(int),
            "accuracy": Part("accuracy"),
        },
    ),
}
_OF_GAUSSIAN = {
    "covariance": Kind(
        "inference.laplace.covariance:Covariance",
        {
            "root": Array(np.floating, "parameters", "columns of the root"),
            "own": Array(np.float32, "own parts", None),
            "own_variance": _numbers("own parts"),
            "solved": _numbers(None),
            "starts": Added(Maybe(Array(np.int64, None)), earlier=None),
            "own_covariance": Added(Maybe(_numbers("own parts")), earlier=None),
        },
    ),
    "accuracy": Kind(
        "inference.laplace.accuracy:Accuracy",
        {
            "converged": Plain(bool),
            "nonlinearity": NUMBER,
            "sd_effect": NUMBER,
            "correction": NUMBER,
        },
    ),
}
_PAIR_COUNTS = Kind(
    "models.conditional.kernels.strata:PairCounts",
    {"met_once": NUMBER, "one_sided": NUMBER, "informative": NUMBER, "tied_meetings": NUMBER},
)

_FIT: dict[str, Field] = {
    "model": Part(*_MODELS),
    "data": Part("rankings"),
    "design": Part("design"),
    "method": TEXT,
    "notes": _SENTENCES,
    "choices": Added(_SENTENCES, earlier=()),
    "automatic": Added(_SENTENCES, earlier=()),
    "seconds": NUMBER,
}
_POSTERIOR_FIT = _FIT | {"posterior": Part(*_POSTERIORS)}
_POINT_FIT = _FIT | {
    "point": _numbers("parameters"),
    "own": Keyed(
        strength_mean=NUMBER,
        log_draw=NUMBER,
        margin=NUMBER,
        noise=_numbers("items"),
        varied=Positions(None, among="items", dtype=np.integer),
        at_bound=Maybe(Array(np.integer, "items")),
    ),
    "effect_sd": _numbers("terms"),
    "limit": _numbers("items"),
    "maximum": Maybe(NUMBER),
    "population_sd": Tuple(NUMBER, "populations"),
    "population_error": Tuple(NUMBER, "populations"),
    "precision": Maybe(_numbers("parameters")),
    "spread": Maybe(_numbers(None)),
    "problems": _SENTENCES,
}
_CONDITIONAL_ESTIMATE = _FIT | {
    "pairs": Part("pair counts"),
    "estimates": _numbers("terms"),
    "corrected": _numbers("terms", "terms"),
    "variances": _numbers(4, "terms"),
    "maximum": NUMBER,
}
FITS = {
    "posterior": Kind("results.posterior_fit:StrengthPosterior", _POSTERIOR_FIT),
    "estimate": Kind("results.point:PointFit", _POINT_FIT),
    "mixture posterior": Kind(
        "models.mixture.posterior:MixturePosterior",
        {
            **_POSTERIOR_FIT,
            "p_class": _numbers(None, "judged"),
            "p_taste": _numbers(None, "judged"),
            "overlap": NUMBER,
            "five_levels": Added(FLAG, earlier=True),
            "lognormal": Added(FLAG, earlier=True),
        },
    ),
    "mixture iterative": Kind(
        "models.mixture.iterative:IterativeFit",
        {
            **_POINT_FIT,
            "log_ratio": _numbers("judged"),
            "cleared": _flags("judged"),
            "trusted": _flags("judged"),
            "rounds": COUNT,
            "trusting": _numbers("items"),
        },
    ),
    "conditional posterior": Kind(
        "models.conditional.posterior:ConditionalPosterior",
        _POSTERIOR_FIT | {"pairs": Part("pair counts")},
    ),
    "conditional estimate": Kind(
        "models.conditional.fit:ConditionalEstimate", _CONDITIONAL_ESTIMATE
    ),
    "conditional cluster estimate": Kind(
        "models.conditional.fit:ClusterEstimate",
        {
            **_CONDITIONAL_ESTIMATE,
            "data": Plain(type(None)),
            "n_contests": NUMBER,
            "left_out": Keyed(NUMBER),
        },
    ),
}

FIT = Part(*FITS)
SCHEMA = Schema(
    FITS
    | _DATA
    | _MODELS
    | _DESIGN
    | _RANDOM_TERMS
    | _POSTERIORS
    | _OF_GAUSSIAN
    | {"priors": _PRIORS, "pair counts": _PAIR_COUNTS}
)
