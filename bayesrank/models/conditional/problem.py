"""From rankings and a formula to a conditional likelihood, refusing what it cannot estimate."""

import itertools
from dataclasses import dataclass

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, LimitError, ModelError, Option, listing
from bayesrank.models.conditional.kernels.conditional import log_likelihood
from bayesrank.models.conditional.kernels.strata import PairCounts, Strata, build_strata, renumbered
from bayesrank.models.conditional.likelihood import LocalLikelihood, StrataLikelihood
from bayesrank.models.conditional.rarity import rare_inflation, rarity
from bayesrank.numerics.quadratic import Quadratic
from bayesrank.terms.design import Design, Encoder, Matrix

MOST_TERMS = 5_000
_NO_INFORMATION = 1e-18  # per pair and unit of the term, squared: only rounding is left
_SINGULAR = 1e-11  # of a correlation matrix's eigenvalues


@dataclass(frozen=True, eq=False)
class Problem[L: StrataLikelihood]:
    """A likelihood in which every term of the formula has a say."""

    likelihood: L
    encoder: Encoder
    scale: np.ndarray
    counts: PairCounts
    at_zero: Quadratic
    inflation: np.ndarray
    """Per term, see `rare_inflation`."""

    def __post_init__(self) -> None:
        for columns in term_columns(self.encoder):
            if self.silent[columns].all():
                raise DataError(
                    f"{_subject(self.terms[columns])} between two items that have each beaten "
                    "the other. Those pairs are all that the conditional model learns from, so "
                    "it has no estimate. Remove the term, or use "
                    + Option(model="BradleyTerry")
                    + "."
                )

    @property
    def terms(self) -> np.ndarray:
        return np.array(self.encoder.terms, dtype=object)

    @property
    def silent(self) -> np.ndarray:
        """Per term, whether the likelihood does not depend on it."""
        least = _NO_INFORMATION * self.counts.informative * self.scale**2
        return self.at_zero.information.diagonal() <= least

    def correlations(self) -> np.ndarray:
        """Of the changes in the terms' differences, over the meetings of each pair."""
        root = np.sqrt(np.where(self.silent, np.inf, self.at_zero.information.diagonal()))
        return self.at_zero.information / np.outer(root, root)

    def unidentified(self, columns: slice = slice(None)) -> str:
        """A sentence on those of some terms that the data cannot pin down; empty if none."""
        terms = self.terms[columns]
        if (silent := self.silent[columns]).any():
            return f"{_subject(terms[silent])} between two items that have each beaten the other."
        values, vectors = np.linalg.eigh(self.correlations()[columns, columns])
        if (tangled := np.linalg.norm(vectors[:, values < _SINGULAR], axis=1) > 1e-5).any():
            return (
                f"The terms {listing(terms[tangled])} are collinear over the meetings of each "
                "pair of items: a change in one follows from the changes in the others."
            )
        return ""


def local_problem(data: Rankings, design: Design) -> Problem[LocalLikelihood]:
    """Build and check the likelihood of rankings in memory."""
    check_terms(design.encoder)
    strata, counts = pair_strata(data)
    check_rematches(counts, repeated=bool(data.weight.max() > 1))
    terms = np.array(design.effect_names, dtype=object)
    for columns in term_columns(design.encoder):
        if not design.varies_within_item[columns].any():
            raise DataError(
                f"The term {listing(terms[columns])} never changes for an item, so it cannot "
                "matter here: it cancels along with the items' strengths. Remove it, or use "
                + Option(model="BradleyTerry")
                + ", which compares items that differ in it."
            )
    matrix, item, contest = design.matrix, data.item, data.contest
    if 4 * len(strata.first) < data.n_entries:  # as when most pairs meet once
        used, strata = renumbered(strata, data.n_entries)
        matrix, item, contest = matrix[used], item[used], contest[used]
    likelihood = LocalLikelihood(strata, matrix, item, contest, data.n_items, data.weight)
    at_zero = likelihood.quadratic(np.zeros(len(terms)))
    inflation = rare_inflation(*rarity(data, design.matrix))
    return Problem(likelihood, design.encoder, design.scale, counts, at_zero, inflation)


def conditional_log_likelihood(data: Rankings, matrix: Matrix, effects: np.ndarray) -> np.ndarray:
    """The conditional log-likelihood of any rankings at some effects, or at each row of them.

    `matrix` has a row per entry. With no informative pair, the result is zero.
    """
    strata, _ = pair_strata(data)
    values = [log_likelihood(matrix @ row, *strata)[0] for row in np.atleast_2d(effects)]
    return np.reshape(values, np.shape(effects)[:-1])


def pair_strata(data: Rankings) -> tuple[Strata, PairCounts]:
    """The strata of rankings that the conditional model can take."""
    check_rankings(data)
    return build_strata(data.starts, data.item, data.place, data.weight, data.n_items)


def check_rankings(data: Rankings) -> None:
    if data.side is not None:
        raise DataError(
            "The conditional model cannot take teams: strengths cancel only between meetings of "
            "the same two items, and a side's strength changes with its members. Use "
            + Option(model="BradleyTerry")
            + " or "
            + Option(model="Thurstone")
            + ", or make each fixed team one item."
        )
    if (fractional := data.weight != np.floor(data.weight)).any():
        at = int(fractional.argmax())
        raise DataError(
            f"Contest {str(data.contests[at])!r} (row {data.row[data.starts[at]]}) has weight "
            f"{data.weight[at]:g}. The conditional model counts wins, so a weight must be a whole "
            "number of identical contests. Leave "
            + Option("weight")
            + " out, or use "
            + Option(model="BradleyTerry")
            + "."
        )


def check_exogenous(design: Design) -> None:
    """Given a pair's wins, a value that earlier results have set gives away the later ones."""
    refused = design.roles.follows_results & design.roles.is_trait
    names = [block.name for block, columns in design.encoder.by_block() if refused[columns].any()]
    if names:
        raise DataError(
            f"The values of {listing(names)} follow from the items' own results, as a ranking, "
            "form or odds do. The conditional model would give a biased effect, often of the "
            "wrong sign. Use "
            + Option(model="BradleyTerry")
            + ". If no result changes them, say so with "
            + Option(roles=dict.fromkeys(names, "condition"))
            + "."
        )


def check_rematches(counts: PairCounts, repeated: bool) -> None:
    """Refuse data with no informative pair; `repeated` says that some contest has a weight."""
    if counts.informative:
        return
    if counts.one_sided or (repeated and counts.met_once):
        cause = "Wherever a pair of items meets twice or more, the same one wins every time"
    else:
        cause = "No pair of items meets twice" + (", ties aside" if counts.tied_meetings else "")
    raise DataError(
        f"{cause}. The conditional model learns only from pairs in which each has beaten the "
        "other. Use " + Option(model="BradleyTerry") + ", which needs no rematch."
    )


def check_terms(encoder: Encoder) -> None:
    n_terms = sum(block.n_columns for block in encoder.blocks)
    if not n_terms:
        raise ModelError(
            "The conditional model estimates only effects, so its formula needs a term, as in "
            "'booster + C(tyre)'. For strengths alone, use " + Option(model="BradleyTerry") + "."
        )
    if n_terms > MOST_TERMS:
        raise LimitError(
            f"The formula has {n_terms:,} terms, and the conditional model takes {MOST_TERMS:,}. "
            "Merge rare levels, or use "
            + Option(model="BradleyTerry")
            + " with the column in "
            + Option("groups")
            + "."
        )


def term_columns(encoder: Encoder) -> list[slice]:
    """The design's columns for each term of the formula; a categorical term has several."""
    ends = itertools.accumulate((block.n_columns for block in encoder.blocks), initial=0)
    return list(itertools.starmap(slice, itertools.pairwise(ends)))


def _subject(terms: np.ndarray) -> str:
    return f"The difference in {listing(terms)} never changes"
