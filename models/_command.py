"""The command line that every study shares: `python -m models.<name>.study --help`."""

import argparse
import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from bayesrank.studies import run_study

FOLDER = Path(__file__).parent / ".replicates"


@contextmanager
def study_command(
    description: str | None, arguments: Sequence[str] | None = None
) -> Iterator[Callable[..., pd.DataFrame]]:
    """Read the command line, and give `run(name, replicate, cells, replicates, seed=0)`.

    All runs share the workers, and so the models that those have compiled.
    """
    options = _parser(description).parse_args(arguments)
    with _pool(options.workers) if options.workers > 1 else nullcontext() as executor:

        def run(
            name: str,
            replicate: Callable[..., Any],
            cells: Iterable[Mapping[str, Any]],
            replicates: int,
            seed: int = 0,
        ) -> pd.DataFrame:
            return run_study(
                replicate,
                cells,
                options.replicates or replicates,
                seed=seed,
                folder=FOLDER / name,
                executor=executor,
                fresh=options.fresh,
            )

        yield run


def _parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--replicates", type=_count, help="per cell (default: the study's own)")
    parser.add_argument("--workers", type=_count, default=1, help="processes (default: 1)")
    parser.add_argument("--fresh", action="store_true", help="discard stored replicates first")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _pool(workers: int) -> ProcessPoolExecutor:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # the workers fill the cores already
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
