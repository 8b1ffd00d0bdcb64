"""One fit of strengths that drift, beside `whr` and kickscore, on the first 70% of the ATP matches.

Ours learns both SDs and gives today's leaderboard with intervals; the peers are given the speed of
drift. Times are from a frame of matches.
"""

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks.harness import Result, peak_memory, peer, public, timed

SWEEPS, KICKSCORE_SWEEPS, KICKSCORE_SHARE = 20, 10, 0.1
ELO_PER_UNIT = 400 / np.log(10)


def fitted(frame):
    return br.BradleyTerry(drift="date").fit(br.Rankings.from_pairs(frame))


def ours(frame):
    fit = fitted(frame)
    return fit.strengths(), fit.effects()["estimate"].iloc[0]


def matches():
    frame = pd.read_parquet(public("atp_matches.parquet"), columns=["date", "winner", "loser"])
    frame["date"] = pd.to_datetime(frame["date"])
    return frame[frame["date"] < "2011-09-12"].sort_values("date", kind="stable")


def days(frame):
    return (frame["date"] - frame["date"].min()).dt.days


def by_whr(frame, drift_sd):
    base = peer("whr").Base(w2=(ELO_PER_UNIT * drift_sd) ** 2 / 365.25)
    names = (frame[side].astype(str) for side in ("winner", "loser"))
    base.create_games([[a, b, "B", day, 0] for a, b, day in zip(*names, days(frame), strict=True)])
    base.iterate(SWEEPS)
    return base


def by_kickscore(frame, drift_sd):
    kickscore = peer("kickscore")
    model = kickscore.BinaryModel(obs_type="logit")
    kernel = kickscore.kernel.Constant(1.0) + kickscore.kernel.Wiener(drift_sd**2, t0=-1e-3)
    for player in np.union1d(frame["winner"], frame["loser"]):
        model.add_item(str(player), kernel=kernel)
    for winner, loser, day in zip(frame["winner"], frame["loser"], days(frame), strict=True):
        model.observe([str(winner)], [str(loser)], t=day / 365.25)
    model.fit(max_iter=KICKSCORE_SWEEPS, tol=0.0)


def tennis():
    frame = matches()
    seconds, (table, drift_sd) = timed(lambda: ours(frame), repeats=2)  # the first compiles
    work = f"Drift and today's table, {len(frame):,} matches"
    yield Result(work, "the limit", peak_memory(), 2, "GB", target=1)

    theirs, base = timed(lambda: by_whr(frame, drift_sd), 1)
    active = table.loc[table["active"], "estimate"]
    latest = [base.ratings_for_player(str(player))[-1][1] for player in active.index]
    assert np.corrcoef(active, latest)[0, 1] > 0.95
    yield Result(work, f"whr, {SWEEPS} sweeps", seconds, theirs, target=2)

    by_kickscore(frame.iloc[:100], drift_sd)  # compiles
    part = frame.iloc[: int(KICKSCORE_SHARE * len(frame))]
    theirs = timed(lambda: by_kickscore(part, drift_sd), 1)[0] / KICKSCORE_SHARE
    scaled = f"kickscore, {KICKSCORE_SWEEPS} sweeps, scaled up from {KICKSCORE_SHARE:.0%} of them"
    yield Result(work, scaled, seconds, theirs, target=30)


def update():
    frame = matches()
    is_new = frame["date"] > frame["date"].max() - pd.Timedelta(days=14)
    fit = fitted(frame[~is_new])
    seconds, table = timed(
        lambda: fit.update(br.Rankings.from_pairs(frame[is_new])).strengths(), repeats=2
    )
    afresh, (expected, _) = timed(lambda: ours(frame), 1)
    assert ((table["estimate"] - expected["estimate"]).abs() / expected["sd"]).quantile(0.99) < 0.2
    work = f"update with {is_new.sum()} matches, and today's table"
    return Result(work, "a fresh fit", seconds, afresh, target=3)


CASES = [tennis, update]
