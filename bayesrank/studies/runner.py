"""Run a function many times in each cell of a design."""

import itertools
import json
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bayesrank.errors import ModelError, check_count, listing
from bayesrank.progress import tracked
from bayesrank.studies import store
from bayesrank.studies.identity import digest, fingerprint
from bayesrank.studies.store import Row

type Replicate = Callable[..., Mapping[str, Any] | list[Any]]

_ADDED = ("replicate", "seed")


@dataclass(frozen=True)
class _Task:
    cell: Mapping[str, Any]
    key: str
    """The study's seed and the cell's settings, as text."""
    number: int

    @property
    def seed(self) -> int:
        return int(digest(f"{self.key} {self.number}"), 16) % 2**31  # any generator takes these


def grid(**settings: Iterable[Any]) -> list[dict[str, Any]]:
    """A cell for each combination of the settings' values.

    Examples
    --------
    >>> grid(players=[60, 600], games=[3])
    [{'players': 60, 'games': 3}, {'players': 600, 'games': 3}]
    """
    for name, values in settings.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ModelError(f"{name} is {values!r}; give a list of values, as in [{values!r}].")
    return [dict(zip(settings, row, strict=True)) for row in itertools.product(*settings.values())]


def run_study(
    replicate: Replicate,
    cells: Iterable[Mapping[str, Any]],
    replicates: int,
    *,
    seed: int = 0,
    folder: str | PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    fresh: bool = False,
    in_flight: int = 256,
) -> pd.DataFrame:
    """Call ``replicate(seed, **cell)`` so many times for each cell, and gather the results.

    Parameters
    ----------
    replicate
        Returns a dict of plain values, or a list of them. For other processes to run it, define
        it at the top level of a module.
    cells
        Dicts of plain settings; ``[{}]`` is one cell with none. See `grid`.
    replicates
        How many per cell.
    seed
        A replicate's seed depends only on this, its cell's settings and its number.
    folder
        Finished replicates are kept here. They are reused while the seed, the settings, the
        function and the version of bayesrank stay the same.
    executor
        Any `concurrent.futures` executor; by default replicates run here, one by one.
    progress
        Whether to show a bar; by default, where a person is watching.
    fresh
        Discard these cells' stored replicates first.
    in_flight
        The most replicates that the executor holds at a time.

    Returns
    -------
    pandas.DataFrame
        A row per returned dict: the cell's settings, ``replicate``, ``seed`` and its values.

    Examples
    --------
    >>> import bayesrank as br
    >>> def spread(seed, players):
    ...     return {"sd": br.simulate.racing(players=players, seed=seed).truth.strengths.std()}
    >>> run_study(spread, grid(players=[12, 120]), 5).shape
    (10, 4)
    """
    check_count("replicates", replicates, 1)
    check_count("seed", seed, 0)
    check_count("in_flight", in_flight, 1)
    keyed = _keyed(cells, seed)
    files = {} if folder is None else _files(Path(folder), replicate, keyed, fresh)
    results = {key: store.read(files[key]) if files else {} for key in keyed}
    # Cells take turns, so that a study that is stopped early has some of each.
    tasks = (_Task(cell, key, n) for n in range(replicates) for key, cell in keyed.items())
    waiting = [task for task in tasks if task.number not in results[task.key]]
    with closing(_finished(replicate, waiting, executor, in_flight)) as finished:
        for task, rows in tracked(finished, "Replicates", progress, len(waiting)):
            results[task.key][task.number] = rows
            if files:
                store.append(files[task.key], task.number, rows)
    return pd.DataFrame(
        {**cell, "replicate": number, "seed": _Task(cell, key, number).seed, **row}
        for key, cell in keyed.items()
        for number in range(replicates)
        for row in results[key][number]
    )


def _keyed(cells: Iterable[Mapping[str, Any]], seed: int) -> dict[str, Mapping[str, Any]]:
    keyed = {}
    for cell in cells:
        if not isinstance(cell, Mapping):
            raise ModelError(f"A cell is {cell!r}; give a list of dicts, or [{{}}] for one cell.")
        if taken := [name for name in _ADDED if name in cell]:
            raise ModelError(f"The runner sets {listing(taken)} itself; rename that setting.")
        key = store.to_json([seed, dict(cell)], f"The cell {cell!r}", sort_keys=True)
        if key in keyed:
            raise ModelError(f"The cell {cell!r} is given twice; give it once.")
        keyed[key] = cell
    if not keyed:
        raise ModelError("There are no cells; give [{}] for one cell with no settings.")
    return keyed


def _files(folder: Path, replicate: Replicate, keys: Iterable[str], fresh: bool) -> dict[str, Path]:
    folder.mkdir(parents=True, exist_ok=True)
    code = f"{version('bayesrank')} {fingerprint(replicate)}"
    files = {key: folder / f"{digest(code + key)[:24]}.jsonl" for key in keys}
    if fresh:
        for path in files.values():
            path.unlink(missing_ok=True)
    return files


def _finished(
    replicate: Replicate, tasks: list[_Task], executor: Executor | None, in_flight: int
) -> Generator[tuple[_Task, list[Row]]]:
    """Yield the tasks as they finish."""
    if executor is None:
        yield from ((task, _run(replicate, task)) for task in tasks)
        return
    waiting = iter(tasks)
    running: dict[Future, _Task] = {}
    try:
        while True:
            for task in itertools.islice(waiting, in_flight - len(running)):
                running[executor.submit(_run, replicate, task)] = task
            if not running:
                return
            for future in _successes_first(wait(running, return_when=FIRST_COMPLETED).done):
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


def _successes_first(done: set[Future]) -> list[Future]:
    """So that what finished beside a failure is kept."""
    return sorted(done, key=lambda future: future.exception() is not None)


def _run(replicate: Replicate, task: _Task) -> list[Row]:
    try:
        return _rows(replicate(task.seed, **task.cell), task)
    except Exception as error:
        error.add_note(f"In replicate {task.number} of {dict(task.cell)}, with seed {task.seed}.")
        raise


def _rows(result: Any, task: _Task) -> list[Row]:
    """A result as it reads back from disk, so that a resumed study equals an unbroken one."""
    rows = result if isinstance(result, list | tuple) else [result]
    if not all(isinstance(row, Mapping) for row in rows):
        raise ModelError(f"The replicate gave {result!r:.60}; return a dict, or a list of dicts.")
    if taken := {name for row in rows for name in row} & {*task.cell, *_ADDED}:
        raise ModelError(
            f"The table already has the columns {listing(sorted(taken))}; rename yours."
        )
    return json.loads(store.to_json([dict(row) for row in rows], "The replicate's result"))
