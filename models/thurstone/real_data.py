"""Formula 1, potatoes and football, each fitted from three seeds with default settings.

The files are kept beside the checkout, in ../shared/data.
"""

import bayesrank as br
from models._command import study_command
from tests.benchmarks.harness import public

FILES = ["f1_2014_2025.csv", "potato.csv", "football.csv"]


def fitted(seed, file):
    fit = br.Thurstone().fit(br.read(public(file)), seed=seed, cores=1, progress=False)
    checks, spread = fit.posterior.convergence, fit.heterogeneity()
    return {
        "r_hat": checks.r_hat,
        "ess": checks.ess,
        "divergences": checks.divergences,
        "draws": fit.n_draws,
        "step_size": float(fit.idata["sample_stats"]["step_size"].mean()),
        "lower": spread.lower,
        "upper": spread.upper,
    }


if __name__ == "__main__":
    with study_command(__doc__) as run:
        fits = run("thurstone/public", fitted, br.studies.grid(file=FILES), replicates=3, seed=1)
    print(fits.drop(columns="seed").set_index(["file", "replicate"]).round(3).to_string())
