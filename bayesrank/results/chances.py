"""Effects as a change in the chance of beating an equal rival."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, issparse

from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.results.meaning import column_parts, is_test
from bayesrank.terms.design import Design

_ROUND_NUMBERS = np.array([1.0, 2.0, 5.0, 10.0])


def chance_table(
    effects: pd.DataFrame, design: Design, likelihood: Likelihood, sd: float
) -> pd.DataFrame:
    """Map each term's estimate and interval to chances; the link keeps the interval's coverage."""
    effects = effects.iloc[: len(design.effect_names)]
    steps = [_step(*pair) for pair in zip(_columns(design), design.scale, strict=True)]
    for block, part in design.encoder.by_block():
        if block.own and not block.numeric_factors:  # centred indicators still differ by one
            steps[part] = [(1.0, "higher by 1")] * block.n_columns
    step = np.array([size for size, _ in steps])
    leads = effects[["estimate", "lower", "upper"]].to_numpy(float) * step[:, None]
    win, loss = likelihood.pair_chances(leads, sd)
    chance, lower, upper = (win / (win + loss)).T
    words = (words for _, words in steps)
    contrast = [text for block in design.encoder.blocks for text in _contrasts(block, words)]
    columns = {"contrast": pd.array(contrast, dtype=str), "step": step, "chance": chance}
    columns |= {"lower": lower, "upper": upper, "change": chance - 0.5}
    return pd.DataFrame(columns, effects.index)


def _columns(design: Design) -> Iterator[np.ndarray]:
    """Each term's values; a sparse term's zeros come once."""
    if not issparse(design.matrix):
        yield from design.matrix.T
        return
    matrix = csc_array(design.matrix)
    for first, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
        yield np.append(matrix.data[first:end], [0.0] * int(end - first < matrix.shape[0]))


def _step(values: np.ndarray, scale: float) -> tuple[float, str]:
    """The gap between a term's two values, or else the round number nearest a typical gap."""
    if len(values):
        low, high = values.min(), values.max()
        if ((values == low) | (values == high)).all():
            return high - low, f"= {high:,.10g} rather than {low:,.10g}"
    candidates = _ROUND_NUMBERS * 10.0 ** math.floor(math.log10(scale))
    step = candidates[np.abs(np.log(candidates / scale)).argmin()]
    if len(values) and not (values % 1).any():
        step = max(step, 1.0)
    return step, f"higher by {step:,.10g}"


def _contrasts(block: TermColumns, steps: Iterator[str]) -> Iterator[str]:
    """In words, how the entry differs from its rival, for each column of a block."""
    is_level = not block.numeric_factors and len(block.factors) == len(block.baseline) == 1
    for (what, where), step in zip(column_parts(block), steps, strict=False):
        if all(map(is_test, block.factors)):
            yield f"{what}, rather than not"
        else:
            yield what if is_level else f"{what} {step}{where}"
