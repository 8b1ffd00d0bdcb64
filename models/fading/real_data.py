"""Public data: is fading chosen, how strong is it, and what does it gain?

Fits are by `laplace`, or by NUTS where that fails its checks. The gain is over the same model and
method without fading. For Formula One it is in the log loss of 2025's winners, from the seasons
2021 to 2024; for the rest it is in `loo`.
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.errors import ConvergenceWarning
from models._command import study_command

FORMULA_ONE = {"Formula One": "", "Formula One, grid": "grid"}
SHOWS = ["2016-final", "2017-final", "2019-sf2"]
FILES = {
    "NASCAR": "nascar_2002.csv",
    "sushi": "as-saved/sushi.soc",
    **dict.fromkeys(SHOWS, "eurovision_jurors.csv"),
    "karts": "kart_league.csv",
    "potatoes": "potato.csv",
    "cassava": "cassava_tricot.csv",
    "MaxDiff": "maxdiff_issues.csv",
}


def read(folder, name):
    """The contests to fit, and a frame of any that are held out."""
    if name not in FORMULA_ONE:
        return br.read(folder / FILES[name], where={"show": name} if name in SHOWS else None), None
    races = pd.read_csv(folder / "f1_2014_2025.csv")
    earlier = races[races["season"].between(2021, 2024)]
    return br.Rankings.from_long(earlier), races[races["season"] == 2025]


def log_loss(fit, later):
    return -np.log(fit.predict(later)["p_win"].to_numpy()[later["rank"] == 1]).mean()


def fitted(folder, seed, name):
    data, later = read(folder, name)
    model, method = br.BradleyTerry(FORMULA_ONE.get(name, "")), "laplace"
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = model.fit(data, method, seed=seed)
    if not fit.diagnose().ok:
        method = "nuts"
        fit = model.fit(data, method, seed=seed, progress=False)
    found = {"method": method, "fading": fit.model.fading, "personal": bool(fit.model.personal)}
    found["passes"] = fit.diagnose().ok
    if not fit.model.fading:
        return found
    found |= fit.fading()["estimate"].iloc[1:].to_dict()
    plain = replace(fit.model, fading=False).fit(data, method, seed=seed, progress=False)
    found["passes"] &= plain.diagnose().ok
    if later is not None:
        return found | {"log loss": log_loss(fit, later), "plain log loss": log_loss(plain, later)}
    wider, narrower = fit.loo(), plain.loo()
    gains = (wider.elpd_i - narrower.elpd_i).to_numpy()
    found |= {"loo gain": gains.sum(), "error": gains.std() * np.sqrt(len(gains))}
    unsure = (wider.pareto_k > wider.good_k) | (narrower.pareto_k > narrower.good_k)
    return found | {"high k": float(unsure.mean())}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the public files")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="those of every study")
    given = parser.parse_args()
    with study_command(__doc__, given.options) as run:
        # The folder is no setting of a cell, since a cell's settings decide its seed.
        cells = br.studies.grid(name=[*FORMULA_ONE, *FILES])
        fits = run("fading/public", partial(fitted, given.folder), cells, replicates=1, seed=1)
    print(fits.drop(columns="seed").set_index(["name", "replicate"]).round(3).to_string(na_rep=""))
