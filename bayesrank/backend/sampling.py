"""Running nutpie: on our own compiled code where that can be made, and else on nutpie's."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc as pm
import pytensor
from nutpie.compiled_pyfunc import from_pyfunc

from bayesrank.backend.shapes import recorded, shape_of, unconstrained_shape
from bayesrank.backend.threads import pytensor_in_use, pytensor_set_aside
from bayesrank.errors import warn
from bayesrank.progress import Log, has_bar

_STATISTICS = ("depth", "maxdepth_reached", "n_steps", "logp", "diverging", "energy", "step_size")
_USUAL_JITTER = 0.5
_LONGEST_EXACT_STEP = 1.2  # radians; by steps near π, a chain would keep its distance from the mean
_LOG_RATE = 1000  # milliseconds between looks at the chains

type Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Run:
    """The options of `nutpie.sample`; `progress` is the library's."""

    seed: int
    draws: int
    tune: int
    chains: int = 1
    cores: int = 1
    target_accept: float = 0.8
    progress: bool | None = False
    adaptation: str = "diag"
    fixed_depth: int = 0
    """If set, every tree has this depth. With nutpie's `mindepth` alone, an SD's posterior came
    out too narrow; probably it then checks for U-turns in only the newer half of a tree."""
    exact_normal_trajectory: bool = False
    """Follow the fitted normal's orbits exactly, and take leapfrog steps only for the remainder."""


class CompiledModel:
    """A model ready to sample, whose chains begin within `jitter` of unconstrained values."""

    def __init__(self, model: pm.Model, start: Mapping[str, np.ndarray], jitter: float) -> None:
        self.model, self.jitter = model, jitter
        self.shapes = {variable.name: shape_of(model, variable) for variable in recorded(model)}
        self.start = {
            rv: np.broadcast_to(start.get(rv.name, 0.0), unconstrained_shape(model, rv))
            for rv in model.free_RVs
        }
        centre = np.concatenate([values.ravel() for values in self.start.values()])
        self.size, self.is_public = len(centre), False
        try:
            from bayesrank.backend.compilation import compile_model

            self.code = compile_model(
                model,
                lambda seed: np.random.default_rng(seed).uniform(centre - jitter, centre + jitter),
            )
        except Exception as error:  # a fault in the model itself is raised again there
            self._compile_publicly(error)

    def sample(self, run: Run) -> tuple[Arrays, Arrays]:
        """The recorded variables and the sampler's statistics, each by chain and draw."""
        if not self.is_public:
            try:
                return self._unpacked(_sample(self.code, run, return_raw_trace=True), run.draws)
            except (AttributeError, TypeError) as error:
                self._compile_publicly(error)
        trace = _sample(self.code, run)
        values = {name: trace["posterior"][name].to_numpy() for name in self.shapes}
        return values, {name: trace["sample_stats"][name].to_numpy() for name in _STATISTICS}

    def _compile_publicly(self, error: Exception) -> None:
        model = self.model
        # Its only jitter is of 1, which would undo a start that was meant to be kept to.
        jittered = set(model.free_RVs) if self.jitter >= _USUAL_JITTER else set()
        with pytensor_in_use():
            # PyMC takes no unconstrained start where a transform depends on another variable.
            constrain = pytensor.function(
                model.value_vars,
                model.replace_rvs_by_values(model.free_RVs),
                mode=pytensor.compile.Mode("py", None),
            )
            values = constrain(*map(np.array, self.start.values()))
            start = dict(zip(model.free_RVs, values, strict=True))
            self.code = nutpie.compile_pymc_model(model, initial_points=start, jitter_rvs=jittered)
        self.is_public = True
        reason = str(error).partition("\n")[0]
        warn(
            "The model went through nutpie's own compiler, which is slower, because ours failed "
            f"({type(error).__name__}: {reason}). The posterior is the same."
        )

    def _unpacked(self, raw: Any, draws: int) -> tuple[Arrays, Arrays]:
        """Copy nutpie's Arrow tables, freeing each chain in turn.

        For a trace of 128 MB, the peak is 167 MB, against 264 MB where nutpie converts them.
        """
        chains, statistics = raw.get_arrow_trace()
        shapes = self.shapes
        values = {name: np.empty((len(chains), draws, *shape)) for name, shape in shapes.items()}
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        for chain in range(len(chains)):
            joined = _column(chains.pop(0), "draw", draws, flatten=True).reshape(draws, -1)
            for name, part in zip(shapes, np.split(joined, ends[:-1], axis=1), strict=True):
                values[name][chain] = part.reshape(draws, *shapes[name])
        return values, {
            name: np.stack([_column(table, name, draws) for table in statistics])
            for name in _STATISTICS
        }


def sample_function(
    density: Callable[[np.ndarray], tuple[float, np.ndarray]], size: int, run: Run
) -> np.ndarray:
    """Draws by `size`, from a log density with its gradient; chains begin at normal points."""
    code = from_pyfunc(
        size,
        lambda: density,
        lambda *_: lambda point: {"point": point},
        [np.dtype(float)],
        [(size,)],
        ["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(size=size),
    )
    return _sample(code, run)["posterior"]["point"].to_numpy().reshape(-1, size)


def _sample(code: Any, run: Run, **options: Any) -> Any:
    options |= asdict(run)
    log = Log("Sampling, with tuning", options.pop("progress"))
    if log.is_on:
        total = run.chains * (run.tune + run.draws)
        options["progress_rate"] = _LOG_RATE
        options["progress_callback"] = lambda chains: log.report(
            sum(chain.finished_draws for chain in chains), total
        )
    if depth := options.pop("fixed_depth"):
        options["mindepth"] = options["maxdepth"] = depth
    if run.exact_normal_trajectory:
        options["max_step_size"] = _LONGEST_EXACT_STEP
    options |= {"progress_bar": has_bar(run.progress), "save_warmup": False}
    with pytensor_set_aside():
        # Blocking, nutpie answers Ctrl-C with the draws so far, as if they were complete.
        sampler = nutpie.sample(code, blocking=False, **options)
        try:
            return sampler.wait()
        except BaseException:
            sampler.cancel()
            raise


def _column(table: Any, name: str, draws: int, flatten: bool = False) -> np.ndarray:
    column = pyarrow.array(table.column(name))[-draws:]
    return (column.flatten() if flatten else column).to_numpy(zero_copy_only=False)
