"""The one place that samples."""

import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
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

_RETRY_ACCEPTANCE = (0.95, 0.99)
_DEEPER_IF_FINER = 2  # those steps are about a quarter as long
_MOST_RETRY_VALUES = 250_000_000  # a retry may lengthen the trace to 2 GB, and no further
_LEAST_EXACT_SIZE = 30  # parameters; with fewer, plain leapfrog steps are as long, and steadier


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
    A near miss is first joined to a second run of its length, and checked again.
    If trees were shallower, a longer retry grows all to `retry_depth`, for a slow direction's sake.
    """
    if any(value.dtype != "float64" for value in model.value_vars):
        raise TypeError("The compiled code reads every variable as float64; build the model so.")
    draws, tune, chains = lengths(settings)
    cores = min(chains, int(settings.cores or os.cpu_count() or 1))
    size = sum(math.prod(shape_of(model, variable)) for variable in recorded(model))
    check_memory(size, draws, tune, chains)
    compiled = CompiledModel(model, start or {}, jitter)
    is_exact = adaptation == "diag" and compiled.size >= _LEAST_EXACT_SIZE
    run = Run(0, draws, tune, chains, cores, target_accept, settings.progress, adaptation)
    run = replace(run, exact_normal_trajectory=is_exact)
    seeds, seconds = np.random.default_rng(settings.seed), 0.0

    def attempt() -> xr.DataTree:
        nonlocal seconds
        started, seeded = time.perf_counter(), replace(run, seed=int(seeds.integers(2**62)))
        trace = _labelled(model, *compiled.sample(seeded))
        seconds += time.perf_counter() - started
        if run.fixed_depth:  # no tree was cut short
            np.asarray(trace["sample_stats"]["maxdepth_reached"]).fill(False)
        if relabel is not None:
            relabel(trace)
        return trace

    for stricter in (*_RETRY_ACCEPTANCE, None):
        trace = attempt()
        checks, no_longer = Convergence.measure(trace), _why_no_longer(settings, size, run)
        if checks.is_near_miss and run.draws == draws and not no_longer:
            trace = _joined(trace, attempt())
            checks = Convergence.measure(trace)
        longer = not checks.mixed and not no_longer
        finer = checks.divergences and settings.tune is None
        if stricter is None or not (longer or finer):
            break
        if finer:
            run = replace(run, target_accept=max(run.target_accept, stricter))
        if longer:
            run = replace(run, draws=2 * run.draws, tune=int(settings.tune or 2 * run.tune))
        if run.fixed_depth or (longer and _is_shallower(trace, retry_depth)):
            deeper = _DEEPER_IF_FINER if run.target_accept > target_accept else 0
            run = replace(run, fixed_depth=retry_depth + deeper)
        # Where the posterior is far from normal, exact orbits can hold a chain in a tail.
        run = replace(run, exact_normal_trajectory=False)
        trace = xr.DataTree()  # frees the draws before the next are made
    no_finer = "retries" if settings.tune is None else "tune"
    checks = replace(checks, why_no_longer=no_longer or "retries", why_no_finer=no_finer)
    trace["posterior"].attrs.update(
        sampling_time=seconds,
        tuning_steps=run.tune,
        inference_library="nutpie",
        inference_library_version=version("nutpie"),
    )
    checks.keep_in(trace)
    return trace


def _is_shallower(trace: xr.DataTree, depth: int) -> bool:
    return bool(np.median(trace["sample_stats"]["n_steps"]) < 2**depth)


def _why_no_longer(settings: Settings, size: int, run: Run) -> str:
    """What stops a run of twice the length, as `Convergence` names it; empty if nothing."""
    if settings.draws is not None:
        return "draws"
    is_large = 2 * size * run.chains * run.draws > _MOST_RETRY_VALUES
    return "memory" if is_large or lacking(size, 2 * run.draws, 2 * run.tune, run.chains) else ""


def _joined(first: xr.DataTree, second: xr.DataTree) -> xr.DataTree:
    """Two runs end to end. R-hat splits each chain in half, and so compares all their chains."""
    groups = {}
    for name in first.children:
        both = xr.concat([first[name].to_dataset(), second[name].to_dataset()], "draw")
        groups[name] = both.assign_coords(draw=np.arange(both.sizes["draw"]))
    return xr.DataTree.from_dict(groups)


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
