"""Small simulated leagues, as long frames."""

import numpy as np
import pandas as pd


def league(weeks=30, games=8, items=12, size=2, team=1, draws=False, seed=0):
    """Strengths drift; `x` helps; a newcomer, and a new car and tyre, turn up near the end."""
    rng, rows = np.random.default_rng(seed), []
    strength = rng.normal(size=items)
    for week in range(weeks):
        strength += 0.15 * rng.normal(size=items)
        is_late = week >= weeks - 3
        for _ in range(games):
            chosen = rng.choice(items - (not is_late), size * team, replace=False)
            x, side = rng.normal(5, 1, len(chosen)), np.arange(len(chosen)) // team
            score = np.bincount(side, strength[chosen] + 0.5 * x) + rng.gumbel(size=size)
            rank = 1 + np.argsort(np.argsort(-score))
            if draws and abs(score[0] - score[1]) < 0.5:
                rank[:] = 1
            car, tyre = rng.integers(3 + is_late, size=(2, len(chosen)))
            columns = {"contest": len(rows), "item": [f"p{n:02}" for n in chosen], "side": side}
            columns |= {"rank": rank[side], "week": week, "x": x, "car": car, "tyre": tyre}
            rows.append(pd.DataFrame(columns))
    frame = pd.concat(rows, ignore_index=True)
    frame["date"] = pd.Timestamp("2023-01-02") + pd.to_timedelta(7 * frame["week"], "D")
    return frame if team > 1 else frame.drop(columns="side")
