"""A report's size, and the CPU time to write it, for 10,000 simulated items.

python -m tests.benchmarks.reports
"""

import time

import numpy as np

import bayesrank as br
from tests.report import pages
from tests.specimens import quiet

ITEMS = 10_000


def fits():
    rng = np.random.default_rng(1)
    names = [rng.bytes(9).hex() for _ in range(ITEMS)]  # these compress badly
    frame = pages.match_frame(ITEMS, 10 * ITEMS, names)
    frame["judge"] = [names[n % ITEMS][:9] + str(n % 3) for n in frame["contest"]]
    data, judged = br.Rankings.from_long(frame), br.Rankings.from_long(frame, referee="judge")
    drifting = br.BradleyTerry("home", drift="date", personal=False)
    yield "point fit", quiet(br.BradleyTerry("home").fit, data, "mle")
    yield "posterior", pages.laplace(br.BradleyTerry("home"), data)
    yield "with drift", pages.laplace(drifting, data)
    yield f"and {len(judged.referees):,} referees", pages.laplace(drifting, judged)


def main():
    pages.FITS["draws"]().report()  # imports and compiled code
    for name, fit in fits():
        started = time.process_time()
        size = len(fit.report().encode())
        print(f"{name:22} {size / 1e6:.1f} MB {time.process_time() - started:5.1f} s", flush=True)


if __name__ == "__main__":
    main()
