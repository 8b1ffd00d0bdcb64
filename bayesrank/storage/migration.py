"""Bring the manifest of an earlier format up to the current one.

A migration works on records and arrays alone, and holds its own copy of the maths that it needs,
so that it gives the same result whatever becomes of the classes. A field that is merely new needs
nothing here: the schema marks it as `Added`.
"""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayesrank.storage.values import Record, Trace

_KINDS_OF_FORMAT_1 = {
    "bradley-terry posterior": "posterior",
    "thurstone posterior": "posterior",
    "bradley-terry estimate": "estimate",
    "thurstone estimate": "estimate",
}
_OWN_PARAMETERS = ("log_draw", "margin", "noise", "varied", "at_bound")


def migrated(fit: Record, trace: Trace, format: int) -> Record:
    """The manifest of a file in any released format, as the current format has it."""
    return from_format_1(fit, trace) if format == 1 else fit


def from_format_1(fit: Record, trace: Trace) -> Record:
    """Format 2 has one kind of fit for all likelihoods, and keeps each term's role."""
    held = dict(fit.fields)
    data = None if held["data"] is None else held["data"].fields
    held["design"] = _design(held["design"].fields, data)
    if trace.tree is not None:
        held["posterior"] = Record("sampled", {"trace": trace})
    if "point" in held:
        held = _estimate(held)
    return Record(_KINDS_OF_FORMAT_1.get(fit.kind, fit.kind), held)


def _design(old: dict[str, Any], data: dict[str, Any] | None) -> Record:
    encoder = json.loads(old["encoder"])
    crossed = encoder.pop("groups")
    groups = [group.fields for group in old["groups"]]
    stems = ["".join(c if c.isalnum() else "_" for c in g["name"]).strip("_") for g in groups]
    suffixes = ["" if s and stems.count(s) == 1 else str(n) for n, s in enumerate(stems)]
    items, item = pd.Index([]), np.empty(0, np.int32)
    if data is not None:
        items, item = data["items"], data["item"]
    held = {
        "effect_names": old["terms"],
        "matrix": old["matrix"],
        "scale": old["scale"],
        "varies_within_item": old["varies_within_item"],
        "strengths": Record("strengths", {"name": "item", "levels": items, "codes": item}),
        "groups": tuple(
            Record("group", group | {"crossed": tuple(crossed[group["name"]]), "suffix": suffix})
            for group, suffix in zip(groups, suffixes, strict=True)
        ),
        "encoder": json.dumps(encoder),
        "roles": _roles(old, data, len(items), item),
    }
    return Record("design", held)


def _roles(
    design: dict[str, Any], data: dict[str, Any] | None, n_items: int, item: np.ndarray
) -> Record:
    """Every term is a condition, and each that varies within an item is adjusted for."""
    n_terms, adjusted = len(design["terms"]), np.empty(0, np.int64)
    means, centre = np.empty((0, 0)), np.empty(0)
    if data is not None:
        adjusted = np.flatnonzero(design["varies_within_item"])
        means, centre = _item_means(data, design["matrix"][:, adjusted])
    last_entry = np.zeros(n_items, np.int64)
    last_entry[item] = np.arange(len(item))
    held = {
        "is_trait": np.zeros(n_terms, bool),
        "follows_results": np.zeros(n_terms, bool),
        "adjusted": adjusted,
        "item_means": means,
        "centre": centre,
        "latest": sparse.csr_array((n_items, n_terms)),
        "last_entry": last_entry,
    }
    return Record("roles", held)


def _item_means(data: dict[str, Any], matrix: Any) -> tuple[Any, np.ndarray]:
    """Each item's weighted mean of each column, unshrunk, and the mean over all entries.

    An item with no entry is put at that overall mean.
    """
    item, n_items = data["item"], len(data["items"])
    weight = np.repeat(data["weight"], np.diff(data["starts"]))
    entries = np.bincount(item, weight, n_items)
    cells = item, np.arange(len(item))
    means = sparse.csr_array((weight / entries[item], cells), (n_items, len(item))) @ matrix
    centre = means.T @ (entries / entries.sum())
    if not entries.all():
        absent = sparse.csr_array((entries == 0)[:, None] * 1.0)
        means = means + absent @ sparse.csr_array(centre[None])
    return means, centre


def _estimate(old: dict[str, Any]) -> dict[str, Any]:
    """Gather the likelihood's own parameters, and give mcem the precision of its random terms."""
    held: dict[str, Any] = {"precision": None, "spread": None, **old}
    own = {name: held.pop(name, None) for name in _OWN_PARAMETERS}
    design, point = held["design"].fields, held["point"]
    sizes = [len(term.fields["levels"]) for term in (design["strengths"], *design["groups"])]
    n_coefficients = sum(sizes) + len(design["effect_names"])
    # With teams of unequal size, the mean of random strengths comes before the draw weight.
    if held["population_sd"] and len(point) > n_coefficients + (own["log_draw"] is not None):
        own["strength_mean"] = float(point[n_coefficients])
    if held["method"] == "mcem":
        random = np.repeat(held["population_sd"], sizes) ** -2.0
        held["precision"] = np.append(random, np.zeros(len(point) - len(random)))
    return held | {"own": {name: value for name, value in own.items() if value is not None}}
