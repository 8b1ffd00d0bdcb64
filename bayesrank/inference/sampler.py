"""The one place that samples."""

import math
import os
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc as pm
import xarray as xr
from nutpie.compiled_pyfunc import from_pyfunc

from bayesrank.backend.allocator import keep_scratch_memory
from bayesrank.backend.compilation import compile_model, recorded, shape_of, unconstrained_shape
from bayesrank.inference.convergence import Convergence
from bayesrank.inference.method import Settings
from bayesrank.progress import is_shown

DRAWS, TUNE, CHAINS = 1000, 400, 4
_RETRY_ACCEPTANCE = (0.95, 0.99)
_MOST_RETRY_VALUES = 250_000_000  # a retry may lengthen the trace to 2 GB, and no further
_LARGE_BYTES = 100_000
_STATISTICS = ("depth", "maxdepth_reached", "n_steps", "logp", "diverging", "energy", "step_size")


def sample(
    model: pm.Model,
    settings: Settings,
    start: Mapping[str, np.ndarray] | None = None,
    jitter: float = 0.5,
    target_accept: float = 0.8,
    relabel: Callable[[xr.DataTree], None] | None = None,
) -> xr.DataTree:
    """Sample with NUTS and check the result; if it is poor, try again longer or with finer steps.

    Each chain begins within `jitter` of `start`, which gives unconstrained values by variable
    name, and zero for the rest. The checks are kept in the trace; see `Convergence.of_trace`.
    `relabel` edits a mixture's trace in place, before the checks.
    """
    if any(value.dtype != "float64" for value in model.value_vars):
        raise TypeError("The compiled code reads every variable as float64; build the model so.")
    centre = np.concatenate(
        [
            np.broadcast_to((start or {}).get(rv.name, 0.0), unconstrained_shape(model, rv)).ravel()
            for rv in model.free_RVs
        ]
    )
    compiled = compile_model(
        model, lambda seed: np.random.default_rng(seed).uniform(centre - jitter, centre + jitter)
    )
    if sum(array.nbytes for array in compiled.shared_data.values()) > _LARGE_BYTES:
        keep_scratch_memory()
    seeds = np.random.default_rng(settings.seed)
    draws, tune, seconds = settings.draws or DRAWS, settings.tune or TUNE, 0.0
    for stricter in (*_RETRY_ACCEPTANCE, None):
        started = time.perf_counter()
        raw = _run(compiled, settings, int(seeds.integers(2**62)), draws, tune, target_accept)
        trace = _labelled(model, raw, draws)
        seconds += time.perf_counter() - started
        if relabel is not None:
            relabel(trace)
        checks = Convergence.measure(trace)
        values = compiled.n_expanded * (settings.chains or CHAINS) * draws
        longer = not checks.mixed and settings.draws is None and 2 * values <= _MOST_RETRY_VALUES
        finer = checks.divergences and settings.tune is None
        if stricter is None or not (longer or finer):
            break
        if finer:
            target_accept = max(target_accept, stricter)
        if longer:
            draws, tune = 2 * draws, settings.tune or 2 * tune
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
    compiled = from_pyfunc(
        size,
        lambda: density,
        lambda *_: lambda point: {"draw": point},
        [np.dtype(float)],
        [(size,)],
        ["draw"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(size=size),
    )
    draws, quiet = settings.draws or DRAWS, Settings(chains=1, progress=False)
    raw = _run(compiled, quiet, settings.seed or 0, draws, settings.tune or TUNE, 0.8)
    return _column(raw.get_arrow_trace()[0][0], "draw", draws, flatten=True).reshape(draws, size)


def _run(
    compiled: Any, settings: Settings, seed: int, draws: int, tune: int, target_accept: float
) -> Any:
    chains = int(settings.chains or CHAINS)
    sampler = nutpie.sample(
        compiled,
        draws=int(draws),
        tune=int(tune),
        chains=chains,
        cores=int(settings.cores or min(chains, os.cpu_count() or 1)),
        seed=seed,
        target_accept=target_accept,
        save_warmup=False,
        progress_bar=is_shown(settings.progress),
        return_raw_trace=True,
        blocking=False,  # blocking, nutpie answers Ctrl-C with the draws so far, as if complete
    )
    try:
        return sampler.wait()
    except BaseException:
        sampler.cancel()
        raise


def _labelled(model: pm.Model, raw: Any, draws: int) -> xr.DataTree:
    """Turn nutpie's Arrow tables into a trace, freeing each chain as it is copied."""
    chains, statistics = raw.get_arrow_trace()
    shapes = {variable.name: shape_of(model, variable) for variable in recorded(model)}
    values = {name: np.empty((len(chains), draws, *shape)) for name, shape in shapes.items()}
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    for chain in range(len(chains)):
        joined = _column(chains.pop(0), "draw", draws, flatten=True).reshape(draws, -1)
        for name, part in zip(shapes, np.split(joined, ends[:-1], axis=1), strict=True):
            values[name][chain] = part.reshape(draws, *shapes[name])

    dims = {name: model.named_vars_to_dims.get(name, ()) for name in shapes}
    index = {"chain": np.arange(len(statistics)), "draw": np.arange(draws)}
    labels = {dim: np.fromiter(model.coords[dim], object) for used in dims.values() for dim in used}
    posterior = {name: ((*index, *dims[name]), array) for name, array in values.items()}
    stats = {
        name: (tuple(index), np.stack([_column(table, name, draws) for table in statistics]))
        for name in _STATISTICS
    }
    return xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(posterior, index | labels),
            "sample_stats": xr.Dataset(stats, index),
        }
    )


def _column(table: Any, name: str, draws: int, flatten: bool = False) -> np.ndarray:
    column = pyarrow.array(table.column(name))[-draws:]
    return (column.flatten() if flatten else column).to_numpy(zero_copy_only=False)
