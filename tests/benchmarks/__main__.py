"""Run the benchmarks: `python -m tests.benchmarks [WORD ...]` runs the cases that a word names.

Each case has a process of its own, so that its peak memory, the peer's included, can be read.
"""

import argparse
import importlib
import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.harness import Unavailable, measure


def cases():
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            found = importlib.import_module(f"tests.benchmarks.{module.name}")
            for case in getattr(found, "CASES", ()):
                yield f"{module.name}.{case.__name__}", case


def line(name, result, peak):
    target = "" if result.target is None else f"{result.target:.3g}x"
    if result.target is not None and result.ratio < result.target:
        target += ", missed"
    figures = (
        f"{value:,.3g} {result.unit}" if value < 1000 else f"{value:,.0f} {result.unit}"
        for value in (result.ours, result.theirs)
    )
    cells = (
        name,
        result.work,
        result.peer,
        *figures,
        f"{result.ratio:.{1 if result.ratio >= 1 else 2}f}x",
        target,
        f"{peak:.1f} GB",
    )
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words or [""]
    print(
        "| Case | Work | Beside | Ours | Theirs | Ratio | Target | Peak memory |\n"
        + "|---" * 8
        + "|"
    )
    failed = False
    for name, case in cases():
        if not any(word in name for word in words):
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                results, peak = process.submit(measure, case).result()
            except Unavailable as reason:
                print(f"{name} is skipped: {reason}", file=sys.stderr)
            except AssertionError as difference:
                print(f"{name}: the answers differ: {difference}", file=sys.stderr)
                failed = True
            else:
                print("\n".join(line(name, result, peak) for result in results), flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
