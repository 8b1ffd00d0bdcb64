"""How far a report's head-to-head chances are from its fit's own, in percentage points.

python -m tests.report.accuracy [SAVED_FIT ...]
"""

import sys
import tempfile
from pathlib import Path

import bayesrank as br
from tests.report import browser, pages
from tests.specimens import quiet


def simulated():
    sampled = {"seed": 1, "progress": False}
    for name in ("draws", "fading", "tour", "personal", "point"):
        yield name, pages.FITS[name]()
    sparse = br.simulate.racing(players=300, games=4, size=2, effects=(), strength_sd=1.5, seed=1)[
        0
    ]
    yield "four games each", quiet(br.BradleyTerry().fit, sparse, "nuts", **sampled)
    yield "Thurstone", quiet(br.Thurstone().fit, pages.matches(10, 150), **sampled)
    jury = br.simulate.referees(referees=60, items=10, items_per_referee=6, tastes=2, seed=1)[0]
    yield "two camps", quiet(br.PlackettLuceMixture(tastes=2).fit, jury, **sampled)


def main(paths):
    fits = ((Path(path).name, br.load(path)) for path in paths) if paths else simulated()
    with browser.chromium() as chromium, tempfile.TemporaryDirectory() as folder:
        for name, fit in fits:
            off = 100 * abs(browser.errors(chromium, fit, Path(folder, "page.html"), 200)).max(1)
            print(f"{name:20} mean {off.mean():.2f}  largest {off.max():.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
