import numpy as np
import pandas as pd
import pytest

import bayesrank as br


@pytest.fixture(scope="module")
def two_against_three():
    rng = np.random.default_rng(1)
    item = np.concatenate([rng.permutation(20)[:5] for _ in range(400)])
    frame = pd.DataFrame({"contest": np.arange(2000) // 5, "item": item})
    frame["side"] = np.tile(["two", "two", "three", "three", "three"], 400)
    frame["height"], frame["kit"] = rng.normal(0, 8, 2000), rng.integers(30, size=2000)
    frame["points"] = rng.normal(0.5, 0.7, 20)[item] + 0.1 * frame["height"]
    luck = np.repeat(rng.gumbel(size=800), [2, 3] * 400)
    return frame.assign(points=frame.groupby(["contest", "side"])["points"].transform("sum") + luck)


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
@pytest.mark.parametrize(
    ("formula", "method"), [("height", "nuts"), ("height", "map"), ("height + C(kit)", "map")]
)
def test_a_covariate_s_origin_changes_nothing(two_against_three, formula, method, tmp_path):
    effects, chances = [], []
    for origin in (0, 180):
        frame = two_against_three.assign(height=two_against_three["height"] + origin)
        data = br.Rankings.from_long(frame, score="points", side="side")
        br.BradleyTerry(formula).fit(data, method, seed=1).save(tmp_path / "fit.nc")
        fit = br.load(tmp_path / "fit.nc")
        effects.append(fit.effects().loc["height", "estimate"])
        chances.append(fit.predict(frame[:50])["p_win"])
    assert effects[0] == pytest.approx(effects[1], abs=0.002)
    assert effects[1] == pytest.approx(0.1, abs=0.03)
    np.testing.assert_allclose(*chances, atol=0.02)
