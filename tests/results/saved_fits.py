"""Write a small saved fit of each kind, and its tables: `python -m tests.results.saved_fits`.

Every later release must open these files. So once a format has been released, its folder is never
written again; a new format gets a new folder. Given words, only files named with one are written.
"""

import json
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import pandas as pd

import bayesrank as br
from bayesrank.errors import ModelError
from bayesrank.storage.schema import FORMAT

SAVED = Path(__file__).parent / "saved"
FEW = {"seed": 1, "draws": 50, "tune": 200, "chains": 2}


def races(**options):
    """Simulated contests among eight players, with a number, a category and a group."""
    settings = {"players": 8, "contests": 60, "size": (2, 4), "matchmaking": "random", "ties": 0.1}
    data, _ = br.simulate.racing(effects={"x": 0.5}, strength_sd=1, seed=1, **settings | options)
    frame = data.to_frame()
    mixed = frame.sample(frac=1, random_state=1).index
    frame["tyre"] = pd.Series(["soft", "hard"] * len(frame)).take(mixed).to_numpy()
    frame["car"] = pd.Series(["red", "green", "blue"] * len(frame)).take(mixed).to_numpy()
    return frame


def recipes():
    """By file name: a model, its data, a method, and the method's options."""
    import dask.dataframe as dd

    frame = races()
    data = br.Rankings.from_long(frame)
    teams = br.Rankings.from_long(races(size=2, team_size=2), side="side")
    jury, _ = br.simulate.referees(items=5, referees=30, items_per_referee=4, seed=1)
    seasons, _ = br.simulate.drifting(players=4, months=8, seed=1)
    formula = "center(x) + C(tyre)"
    grouped, conditional = br.BradleyTerry(formula, groups=["car"]), br.ConditionalPairwise(formula)
    cluster = dd.from_pandas(frame, npartitions=2)
    return {
        "bradley-terry_nuts": (grouped, data, "nuts", FEW),
        "bradley-terry_laplace": (grouped, data, "laplace", {"draws": 200}),
        "bradley-terry_drift": (br.BradleyTerry(drift="date"), seasons, "laplace", {"draws": 200}),
        "bradley-terry_mle": (br.BradleyTerry(formula), data, "mle", {}),
        "bradley-terry_map": (grouped, data, "map", {}),
        "bradley-terry_mcem": (br.BradleyTerry("x"), teams, "mcem", {"seed": 1}),
        "thurstone_nuts": (br.Thurstone("x"), teams, "nuts", FEW),
        "thurstone_mle": (br.Thurstone("x", likelihood="pairwise"), data, "mle", {}),
        "mixture_nuts": (br.PlackettLuceMixture(tastes=2), jury, "nuts", FEW),
        "mixture_iterative": (br.PlackettLuceMixture(), jury, "iterative", {}),
        "conditional_nuts": (conditional, data, "nuts", FEW),
        "conditional_mle": (conditional, data, "mle", {}),
        "conditional_cluster": (br.ConditionalPairwise("x"), cluster, "mle", {}),
    }


def tables(fit):
    """Each table that the fit has."""
    calls = {
        "effects": fit.effects,
        "strengths": fit.strengths,
        "referees": fit.referees,
        "predict": lambda: (
            fit.predictive_draws() and fit.predict(fit.data.to_frame().head(12), top=2)
        ),
        "loo": lambda: fit.loo().elpd_i.to_dataframe("elpd").head(12),
    }
    found = {}
    for name, call in calls.items():
        with suppress(ModelError):
            found[name] = call()
    return found


def as_json(table):
    return json.loads(table.to_json(orient="split", double_precision=12))


def main(words):
    warnings.simplefilter("ignore")
    folder = SAVED / f"format-{FORMAT}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, (model, data, method, options) in recipes().items():
        if words and not any(word in name for word in words):
            continue
        fit, path = model.fit(data, method, **options), folder / f"{name}.nc"
        fit.save(path)
        recorded = {key: as_json(table) for key, table in tables(fit).items()}
        path.with_suffix(".json").write_text(json.dumps(recorded) + "\n")
        print(path.name)


if __name__ == "__main__":
    main(sys.argv[1:])
