"""Whatever is printed keeps users' control characters from the terminal."""

import pandas as pd
import pytest

import bayesrank as br

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")

CONTROLS = "\x1b\x07\x08\r\x9b\u202e\u2028"


def test_no_control_character_gets_through():
    data, _ = br.simulate.racing(players=6, games=20, matchmaking="random", seed=1)
    frame = data.to_frame()
    winless = pd.DataFrame({"contest": 999, "item": [frame["item"][0], "last"], "rank": [1, 2]})
    frame = pd.concat([frame, winless.assign(x1=0.0)], ignore_index=True)
    frame["item"] = frame["item"].astype(str) + CONTROLS
    frame["tyre"] = [f"{'ab'[x > 0]}{CONTROLS}" for x in frame["x1"]]
    data = br.Rankings.from_long(frame.assign(**{f"odd{CONTROLS}": 1}))
    models = [br.BradleyTerry("C(tyre)"), br.ConditionalPairwise("C(tyre)")]
    fits = {f"{n}{CONTROLS}": model.fit(data, "mle") for n, model in enumerate(models)}
    things = [data, data.summary(), br.BradleyTerry(f"`x{CONTROLS}`", groups=[CONTROLS])]
    things += [*fits.values(), *(fit.diagnose() for fit in fits.values())]
    things += [br.compare(fits, refit=False)]
    for thing in things:
        assert not set(CONTROLS) & set(f"{thing} {thing!r}"), type(thing)
    assert "\\x1b" in str(things[3])
