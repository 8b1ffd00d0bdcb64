"""The analysis of Jeon (2012, section 5.3), on simulated races of the same shape.

The thesis's race log is not public. Its sizes, its Table 5.5 and its Table 5.6 are the truth here.
"""

import numpy as np
import pandas as pd

import bayesrank as br

PLAYERS, GAMES, GAMES_PER_ROOM = 4210, 9591, 1.98
EFFECTS = {"level": 0.0, "power": 0.0, "acceleration": 0.018, "crash": 0.0, "booster": 0.108}
CORRELATIONS = [
    [1.000, 0.871, 0.729, 0.654, 0.731],
    [0.871, 1.000, 0.530, 0.712, 0.727],
    [0.729, 0.530, 1.000, 0.215, 0.691],
    [0.654, 0.712, 0.215, 1.000, 0.190],
    [0.731, 0.727, 0.691, 0.190, 1.000],
]


def races(seed):
    """Rooms of 2 to 12 players race a few times each, in cars drawn afresh for every race."""
    rng = np.random.default_rng(seed)
    room = np.cumsum(rng.random(GAMES) < 1 / GAMES_PER_ROOM)
    sizes = np.minimum(2 + rng.negative_binomial(0.6, 0.32, room[-1] + 1), 12)
    members = [  # the first rooms seat everyone once
        np.arange(end - size, end) % PLAYERS
        if end - size < PLAYERS
        else rng.choice(PLAYERS, size, False)
        for size, end in zip(sizes, np.cumsum(sizes), strict=True)
    ]
    player = np.concatenate([members[number] for number in room])
    cars = rng.multivariate_normal(np.zeros(5), CORRELATIONS, len(player))
    score = rng.normal(0, 2, PLAYERS)[player] + cars @ list(EFFECTS.values())
    frame = pd.DataFrame(cars, columns=list(EFFECTS)).assign(
        contest=np.repeat(np.arange(GAMES), sizes[room]),
        item=player,
        score=score + rng.gumbel(size=len(player)),
    )
    return br.Rankings.from_long(frame, score="score")


def main():
    data = races(seed=1)
    sizes = np.diff(data.starts)
    print(
        f"\n{data.n_items:,} players, {data.n_contests:,} games of {sizes.mean():.2f} players "
        f"(SD {sizes.std():.2f}), {data.n_entries / data.n_items:.2f} games per player"
    )
    model = br.ConditionalPairwise(" + ".join(EFFECTS), nonnegative=True)
    tables = {
        "Table 5.4: one covariate at a time": model.one_at_a_time(data),
        "Table 5.5: correlations": model.correlations(data),
        "Table 5.6: all together": model.fit(data, method="mle").effects(),
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(3).to_string()}")


if __name__ == "__main__":
    main()
