"""Coverage of the Thurstone posterior, and Tables 3.1 and 3.2 of Jeon (2012)."""

import warnings

import numpy as np
import pandas as pd

import bayesrank as br
from models._command import study_command

STRENGTHS = 2.4 - 0.4 * np.arange(1, 7)
CONTESTS = [20, 50, 100, 200]

# The thesis's MSE, bias and SD, by noise and number of contests, for the first five strengths.
THESIS = {
    ("gumbel", 20): [
        [0.2965, 0.2659, 0.2474, 0.2298, 0.3062],
        [0.2393, 0.1634, 0.1431, 0.1295, 0.1107],
        [0.4916, 0.4916, 0.4788, 0.4639, 0.5449],
    ],
    ("gumbel", 50): [
        [0.1030, 0.0931, 0.1132, 0.1091, 0.1002],
        [0.0247, 0.0460, 0.0141, -0.0057, 0.0511],
        [0.3215, 0.3032, 0.3379, 0.3319, 0.3140],
    ],
    ("gumbel", 100): [
        [0.0495, 0.0496, 0.0421, 0.0392, 0.0460],
        [0.0224, 0.0119, 0.0259, 0.0038, 0.0009],
        [0.2224, 0.2235, 0.2046, 0.1990, 0.2156],
    ],
    ("gumbel", 200): [
        [0.0282, 0.0233, 0.0187, 0.0240, 0.0191],
        [0.0101, 0.0137, 0.0090, 0.0084, -0.0143],
        [0.1686, 0.1527, 0.1372, 0.1555, 0.1381],
    ],
    ("normal", 20): [
        [0.0999, 0.0908, 0.0733, 0.0656, 0.0891],
        [0.0404, 0.0378, 0.0551, 0.0240, -0.0115],
        [0.3150, 0.3004, 0.2665, 0.2563, 0.2998],
    ],
    ("normal", 50): [
        [0.0362, 0.0327, 0.0291, 0.0264, 0.0285],
        [0.0083, -0.0126, 0.0000, -0.0245, -0.0320],
        [0.1911, 0.1814, 0.1716, 0.1616, 0.1665],
    ],
    ("normal", 100): [
        [0.0163, 0.0105, 0.0152, 0.0114, 0.0134],
        [0.0143, 0.0106, 0.0276, 0.0073, 0.0000],
        [0.1277, 0.1025, 0.1208, 0.1070, 0.1163],
    ],
    ("normal", 200): [
        [0.0115, 0.0102, 0.0075, 0.0069, 0.0072],
        [0.0318, 0.0165, 0.0124, 0.0103, 0.0190],
        [0.1028, 0.1001, 0.0860, 0.0826, 0.0831],
    ],
}
THESIS_REPLICATES = 100  # it does not say, but its MSEs are bias² + 0.99 SD²


def league(seed, log_noise_sd=0.5, players=40, contests=400):
    return br.simulate.racing(
        players=players,
        contests=contests,
        matchmaking="random",
        effects=(),
        strength_sd=1.0,
        noise="normal",
        log_noise_sd=log_noise_sd,
        seed=seed,
    )


def posterior_replicate(seed, log_noise_sd, players=40, contests=400):
    data, truth = league(seed, log_noise_sd, players, contests)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.Thurstone().fit(data, seed=seed, chains=2, draws=600, cores=1, progress=False)
    found, strength = fit.strengths().loc[data.items], truth.strengths - truth.strengths.mean()
    return {
        "strength_coverage": strength.between(found["lower"], found["upper"]).mean(),
        "noise_coverage": truth.noise.between(found["noise_lower"], found["noise_upper"]).mean(),
        "correlation": np.log(found["noise"]).corr(np.log(truth.noise)) if log_noise_sd else None,
        "differs": fit.heterogeneity().differs,
        "divergences": fit.posterior.convergence.divergences,
    }


def pairwise_replicate(seed, noise, contests):
    """The errors of the first five strengths, measured from the sixth."""
    data, _ = br.simulate.racing(
        strengths=STRENGTHS, contests=contests, effects=(), noise=noise, seed=seed
    )
    model = br.BradleyTerry(likelihood="pairwise")
    if noise == "normal":
        model = br.Thurstone(likelihood="pairwise", heterogeneous=False)
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        estimate = model.fit(data, method="mle").strengths()["estimate"][data.items].to_numpy()
    if not np.isfinite(estimate).all():
        return []
    errors = estimate - estimate[-1] - STRENGTHS
    return [{"strength": k + 1, "error": error} for k, error in enumerate(errors[:-1])]


def beside_the_thesis(results: pd.DataFrame) -> pd.DataFrame:
    """Each figure, the thesis's, and their gap in units of both studies' Monte Carlo error."""
    rows = {}
    for (noise, contests, k), error in results.groupby(["noise", "contests", "strength"])["error"]:
        mse, bias, sd = (figures[k - 1] for figures in THESIS[noise, contests])
        chance = np.sqrt(1 / THESIS_REPLICATES + 1 / len(error))
        rows[noise, contests, k] = {
            "finite": len(error),
            "mse": (error**2).mean(),
            "thesis_mse": mse,
            "mse_z": ((error**2).mean() - mse) / ((error**2).std() * chance),
            "bias": error.mean(),
            "thesis_bias": bias,
            "bias_z": (error.mean() - bias) / (error.std() * chance),
            "sd": error.std(),
            "thesis_sd": sd,
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["noise", "contests", "strength"])


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = br.studies.grid(log_noise_sd=[0.5, 0.0])
        posterior = run("thurstone/coverage", posterior_replicate, cells, replicates=20, seed=1)
        cells = br.studies.grid(noise=["gumbel", "normal"], contests=CONTESTS)
        pairwise = run("thurstone/tables", pairwise_replicate, cells, replicates=500, seed=1)
    by_cell = posterior.drop(columns=["replicate", "seed"]).groupby("log_noise_sd")
    print(by_cell.mean().assign(least_correlation=by_cell["correlation"].min()).round(3).T)
    table = beside_the_thesis(pairwise)
    gaps = table[["mse_z", "bias_z"]].abs().to_numpy()
    print(table.round(3).to_string())
    print(
        f"{(gaps < 2).sum()} of {gaps.size} within two errors; the largest gap is {gaps.max():.1f}"
    )
