"""The one place that samples."""

import math
import os
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version

import numpy as np
import pymc as pm
import xarray as xr

from bayesrank.backend.sampling import Arrays, CompiledModel, Run, sample_function
from bayesrank.backend.shapes import recorded, shape_of
from bayesrank.inference.convergence import Convergence
from bayesrank.inference.memory import check_memory, lacking
from bayesrank.inference.method import Settings
from bayesrank.inference.nuts import lengths
from bayesrank.progress import is_shown

_RETRY_ACCEPTANCE = (0.95, 0.99)
_MOST_RETRY_VALUES = 250_000_000  # a retry may lengthen the trace to 2 GB, and no further


def sample(
    model: pm.Model,
    settings: Settings,
    start: Mapping[str, np.ndarray] | None = None,
    jitter: float = 0.5,
    target_accept: float = 0.8,
    relabel: Callable[[xr.DataTree], None] | None = None,
    adaptation: str = "diag",
    retry_depth: int = 0,
) -> xr.DataTree:
    """Sample with NUTS and check the result; if it is poor, try again longer or with finer steps.

    Each chain begins within `jitter` of `start`, which gives unconstrained values by variable
    name, and zero for the rest. The checks are kept in the trace; see `Convergence.of_trace`.
    `relabel` edits a mixture's trace in place, before the checks. `adaptation` is nutpie's.
    A longer retry makes trees of `retry_depth` or more, for the sake of a slow direction.
    """
    if any(value.dtype != "float64" for value in model.value_vars):
        raise TypeError("The compiled code reads every variable as float64; build the model so.")
    draws, tune, chains = lengths(settings)
    cores = min(chains, int(settings.cores or os.cpu_count() or 1))
    size = sum(math.prod(shape_of(model, variable)) for variable in recorded(model))
    check_memory(size, draws, tune, chains)
    compiled = CompiledModel(model, start or {}, jitter)
    seeds, seconds = np.random.default_rng(settings.seed), 0.0
    depth = 0
    for stricter in (*_RETRY_ACCEPTANCE, None):
        started, seed = time.perf_counter(), int(seeds.integers(2**62))
        run = Run(
            seed,
            draws,
            tune,
            chains,
            cores,
            target_accept,
            is_shown(settings.progress),
            adaptation,
            depth,
        )
        trace = _labelled(model, *compiled.sample(run))
        seconds += time.perf_counter() - started
        if relabel is not None:
            relabel(trace)
        checks = Convergence.measure(trace)
        has_room = 2 * size * chains * draws <= _MOST_RETRY_VALUES and not lacking(
            size, 2 * draws, 2 * tune, chains
        )
        longer = not checks.mixed and settings.draws is None and has_room
        finer = checks.divergences and settings.tune is None
        if stricter is None or not (longer or finer):
            break
        if finer:
            target_accept = max(target_accept, stricter)
        if longer:
            depth = retry_depth
            draws, tune = 2 * draws, int(settings.tune or 2 * tune)
        trace = xr.DataTree()  # frees the draws before the next are made
    trace["posterior"].attrs.update(
        sampling_time=seconds,
        tuning_steps=tune,
        inference_library="nutpie",
        inference_library_version=version("nutpie"),
    )
    checks.keep_in(trace)
    return trace


def sample_density(
    density: Callable[[np.ndarray], tuple[float, np.ndarray]], size: int, settings: Settings
) -> np.ndarray:
    """Draws by `size`, from one chain on a log density that is roughly a standard normal's."""
    draws, tune, _ = lengths(settings)
    return sample_function(density, size, Run(settings.seed or 0, draws, tune))


def _labelled(model: pm.Model, values: Arrays, statistics: Arrays) -> xr.DataTree:
    chains, draws = statistics["logp"].shape
    index = {"chain": np.arange(chains), "draw": np.arange(draws)}
    dims = {name: model.named_vars_to_dims.get(name, ()) for name in values}
    labels = {dim: np.fromiter(model.coords[dim], object) for used in dims.values() for dim in used}
    posterior = {name: ((*index, *dims[name]), array) for name, array in values.items()}
    stats = {name: (tuple(index), array) for name, array in statistics.items()}
    return xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(posterior, index | labels),
            "sample_stats": xr.Dataset(stats, index),
        }
    )
