import json
import subprocess
import sys
from dataclasses import replace

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import bayesrank as br
from bayesrank.data.formula.columns import Rows
from bayesrank.errors import DataError
from bayesrank.terms.design import Encoder, build_design
from bayesrank.terms.groups import build_groups
from bayesrank.terms.item_means import item_means


def league(contests=60, size=4, seed=0):
    """A long frame in the order that `Rankings` keeps; soft and k0 are the commonest levels."""
    rng = np.random.default_rng(seed)
    n = contests * size
    contest = np.arange(contests).repeat(size)
    item = np.concatenate([rng.permutation(10)[:size] for _ in range(contests)])
    return pd.DataFrame(
        {
            "contest": contest,
            "item": [f"p{i}" for i in item],
            "rank": np.tile(np.arange(1, size + 1), contests),
            "x": rng.normal(size=n),
            "z": rng.gamma(3, size=n),
            "g g": rng.gamma(3, size=n),
            "turbo": rng.random(n) < 0.3,
            "tyre": rng.choice(["hard", "soft", "wet"], n, p=[0.2, 0.6, 0.2]),
            "kart": [f"k{k}" for k in rng.integers(-20, 25, n).clip(0)],
            "height": 1.5 + item / 7,
            "track": np.array(["monza", "spa", "imola"])[contest % 3],
            "heat": rng.normal(20, 5, contests)[contest],
            "season": 2014 + contest % 2,
        }
    )


FRAME = league()


def design_of(formula, frame=FRAME, groups=(), **options):
    data = br.Rankings.from_long(frame, **options)
    return build_design(data, formula, build_groups(data, groups))


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def with_cell(column, row, value):
    cells = FRAME[column].tolist()
    cells[row] = value
    return FRAME.assign(**{column: cells})


@pytest.mark.parametrize(
    "formula",
    [
        "x + z",
        "x * z",
        "tyre",
        "x * C(tyre)",
        "x:C(track)",
        "C(kart) + x",
        "C(tyre) + C(tyre):x",
        "log(z) + np.sqrt(z) + I(x**2 - z / 3) + `g g`",
        "center(x):scale(z)",
        "poly(z, 3) + x",
        "(x + z + height)**2",
        "height * C(tyre)",
        "C(tyre, contr.treatment('wet'))",
    ],
)
def test_names_and_values_equal_formulaics(formula):
    ordered = FRAME.assign(tyre=pd.Categorical(FRAME.tyre, ["soft", "hard", "wet"]))
    expected = formulaic.model_matrix(formula, ordered).drop(columns="Intercept")
    design = design_of(formula)
    assert sorted(design.effect_names) == sorted(expected.columns)
    np.testing.assert_allclose(
        dense(design.matrix), expected[list(design.effect_names)], atol=1e-12
    )


@pytest.mark.parametrize("formula", ["", "  ", "1", "0"])
def test_an_empty_formula_has_no_terms(formula):
    design = design_of(formula)
    assert design.effect_names == ()
    assert design.matrix.shape == (len(FRAME), 0)
    assert design.encoder.encode(FRAME.head(3))[0].shape == (3, 0)


def test_a_plain_sum_does_not_load_formulaic():
    script = (
        "import sys, bayesrank as br; from bayesrank.terms.design import build_design;"
        "build_design(br.simulate.racing(seed=1).data, 'x1 + x2');"
        "sys.exit('formulaic.parser' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("formula", ["~ x + tyre", "0 + x + tyre", "x + tyre - 1"])
def test_the_intercept_changes_nothing(formula):
    assert design_of(formula).effect_names == ("x", "tyre[T.hard]", "tyre[T.wet]")


def test_booleans_and_comparisons_are_indicators():
    design = design_of("turbo + I(x > 0) + I(tyre == 'wet') + C(z > 3)")
    expected = np.column_stack([FRAME.turbo, FRAME.x > 0, FRAME.tyre == "wet", FRAME.z > 3])
    np.testing.assert_array_equal(design.matrix, expected)
    assert design.effect_names[-1] == "C(z > 3)[T.True]"
    assert design.scale.tolist() == [1, 1, 1, 1]


def test_awkward_column_names_work():
    frame = FRAME.assign(g=FRAME.z, C=FRAME.x, **{"class": FRAME.tyre})
    design = design_of("log(`g`) + log(`g g`) + C + C(`class`, reference='wet')", frame)
    np.testing.assert_allclose(design.matrix[:, :2], np.log(frame[["g", "g g"]]))
    assert design.effect_names[3] == "C(`class`, reference='wet')[T.hard]"


@given(st.integers(0, 100))
def test_row_order_changes_nothing(seed):
    frame = FRAME.assign(even=np.tile(["b", "a", "a", "b"], 60))
    expected = design_of("x + even", frame)
    shuffled = design_of("x + even", frame.sample(frac=1, random_state=seed))
    assert shuffled.effect_names == expected.effect_names == ("x", "even[T.b]")
    np.testing.assert_allclose(shuffled.scale, expected.scale)


def test_scale_is_the_sd_within_contests():
    frame = FRAME.assign(x=FRAME.x + FRAME.heat)
    expected = np.sqrt(frame.groupby("contest").x.var().mean())
    np.testing.assert_allclose(design_of("x + x:tyre", frame).scale, expected)


@given(st.integers(-30, 30), st.floats(-1e5, 1e5))
def test_scale_follows_the_unit_and_ignores_the_origin(power, origin):
    unit = 10.0**power
    moved = FRAME.assign(x=(FRAME.x + origin) * unit, turbo=(FRAME.turbo + origin) * unit)
    expected = design_of("x + turbo").scale * unit
    np.testing.assert_allclose(design_of("x + turbo", moved).scale, expected, rtol=1e-8)


def test_a_weight_equals_copies():
    frame = FRAME.assign(
        count=np.where(FRAME.groupby("contest").tyre.transform("first") == "wet", 30, 1)
    )
    copies = frame.loc[frame.index.repeat(frame["count"])]
    copies = copies.assign(contest=copies.contest * 100 + copies.groupby(level=0).cumcount())
    formula = "scale(x) + poly(z, 2) + tyre + heat:tyre"
    weighted, copied = br.Rankings.from_long(frame, weight="count"), br.Rankings.from_long(copies)
    one, other = build_design(weighted, formula), build_design(copied, formula)
    assert one.effect_names == other.effect_names
    np.testing.assert_allclose(one.scale, other.scale)
    np.testing.assert_allclose(one.roles.item_means, other.roles.item_means, atol=1e-12)


@pytest.mark.parametrize("formula", ["x + height", "x + height + kart"])
def test_item_means_and_variation_within_items(formula):
    data = br.Rankings.from_long(FRAME)
    design = build_design(data, formula)
    by_item = pd.DataFrame(dense(design.matrix)).groupby(FRAME.item)
    means = item_means(data, design.matrix)[0]
    assert sparse.issparse(means) == sparse.issparse(design.matrix) == ("kart" in formula)
    np.testing.assert_allclose(dense(means), by_item.mean())
    np.testing.assert_array_equal(design.varies_within_item, by_item.nunique().max() > 1)


def test_data_longer_than_a_chunk():
    data = br.simulate.racing(players=9000, games=9, size=(2, 9), effects=[1, 0], seed=1).data
    late = np.zeros(data.n_entries)
    late[-1] = 0.5
    data = replace(
        data, covariates=data.covariates.assign(x2=data.item + late, fixed=data.item**2.0)
    )
    design = build_design(data, "x1 + x2 + fixed")
    centred = data.covariates - data.covariates.groupby(data.contest).transform("mean")
    expected = np.sqrt((centred**2).sum() / (data.n_entries - data.n_contests))
    np.testing.assert_allclose(design.scale, expected)
    assert design.varies_within_item.tolist() == [True, True, False]


def test_a_subset_keeps_terms_scales_and_levels():
    design = design_of("x + kart", groups=["tyre"])
    part = design.subset(np.arange(4, 12))
    assert part.effect_names == design.effect_names
    np.testing.assert_array_equal(dense(part.matrix), dense(design.matrix)[4:12])
    assert list(part.groups[0].levels[part.groups[0].codes]) == list(FRAME.tyre[4:12])


@pytest.mark.parametrize(
    ("formula", "count"),
    [("tyre:track", 6), ("tyre + tyre:track", 6), ("tyre:C(turbo)", 5), ("tyre:heat", 2)],
)
def test_levels_get_a_reference_wherever_the_rest_cancels(formula, count):
    assert len(design_of(formula).effect_names) == count


def test_a_level_that_meets_no_other_is_left_out_with_a_warning():
    frame = FRAME.assign(tyre=FRAME.tyre.where(FRAME.contest > 35, "spec"))
    with pytest.warns(br.BayesRankWarning, match=r"No effect is estimated for 'tyre\[T.spec\]'"):
        design = design_of("tyre", frame)
    assert design.effect_names == ("tyre[T.hard]", "tyre[T.wet]")
    assert design.encoder.encode(pd.DataFrame({"tyre": ["spec", "soft"]}))[1].tolist() == [1, 0]


def test_teams_are_compared_by_their_sums():
    teams = FRAME.assign(team=(FRAME["rank"] + 1) // 2, role=np.tile([1.0, 5.0], 120))
    teams = teams.assign(rank=teams.team)
    sums = teams.groupby(["contest", "team"]).x.sum()
    expected = np.sqrt(sums.groupby("contest").var().mean())
    np.testing.assert_allclose(design_of("x", teams, side="team").scale, expected)
    with pytest.raises(DataError, match="'role' is the same for all sides"):
        design_of("role", teams, side="team")
    with pytest.raises(DataError, match="'heat' is the same for all sides"):
        design_of("heat", teams.drop(index=[0, 4]), side="team")


class TestErrors:
    @pytest.mark.parametrize(
        ("formula", "message"),
        [
            ("x + tyres", "no column 'tyres'.*'tyre'"),
            ("x + heat", "'heat' is the same for all sides in each contest, so it cannot matter"),
            ("x * C(track)", r"'C\(track\)' is the same for all sides"),
            ("C(x > 99)", "is the same for all sides"),
            ("kart + C(x > 99)", r"'C\(x > 99\)' is the same for all sides"),
            ("I(2)", "is the same for all sides"),
            ("I(x + heat - x)", "is the same for all sides"),
            ("turbo + x + z + I(x - 2 * z + heat)", r"terms 'x', 'z', 'I\(x.*' are collinear"),
            ("x + tyre + I(tyre == 'wet')", r"terms 'tyre\[T.wet\]', \"I.*\" are collinear"),
            ("log(x)", rf"'log\(x\)' is not a finite number in row {(FRAME.x < 0).idxmax()} "),
            ("scale(1 / turbo)", "'1 / turbo' is not a finite number in row"),
            ("I(log(x) > 0)", r"'log\(x\)' is not a finite number"),
            ("I(x * 1e200)", "too large"),
            ("log(tyre)", "'tyre' holds text, not numbers"),
            ("poly(turbo, 2)", "more than 2 distinct values"),
            ("C(tyre, reference='slick')", "'slick' is not a level.*'hard', 'soft', 'wet'"),
            ("I(tyre == 'Wet')", "'Wet', which it never holds"),
        ],
    )
    def test_formulas_that_the_data_cannot_serve(self, formula, message):
        with pytest.raises(br.BayesRankError, match=message):
            design_of(formula)

    @pytest.mark.parametrize(
        ("column", "value", "message"),
        [
            ("x", np.nan, "'x' is empty in row 17"),
            ("x", -np.inf, "'x' is infinite in row 17"),
            ("x", "fast", r"'x' mixes numbers and text: 'fast' in row 17.*C\(x\)"),
            ("tyre", None, "'tyre' is empty in row 17"),
            ("tyre", " ", "'tyre' is empty in row 17"),
            ("turbo", None, "'turbo' is empty in row 17"),
            ("tyre", 3, "'tyre' mixes numbers and text"),
            ("tyre", ["a"], "'tyre' holds lists"),
        ],
    )
    def test_a_bad_cell_is_named_by_its_source_row(self, column, value, message):
        frame = with_cell(column, 17, value).iloc[::-1]
        with pytest.raises(DataError, match=message):
            design_of(column, frame)
        assert design_of("z", frame).effect_names == ("z",)

    def test_a_typo_among_decimal_commas_does_not_make_levels(self):
        frame = FRAME.assign(x=["1,5", "2,25", "0,5"] * 79 + ["1,5", "2,5", "2,5o"])
        with pytest.raises(DataError, match="mixes numbers and text: '2,5o' in row 239"):
            design_of("x", frame)

    def test_codes_and_dates_are_not_taken_for_numbers(self):
        with pytest.raises(DataError, match=r"'007'.*C\(x\)"):
            design_of("x", FRAME.assign(x=["007", "7", "12"] * 80))
        with pytest.raises(DataError, match="Convert it to a number"):
            design_of("x", FRAME.assign(x=pd.date_range("2020", periods=240)))

    def test_numbers_and_text_may_mix_in_c(self):
        assert "C(tyre)[T.3]" in design_of("C(tyre)", with_cell("tyre", 17, 3)).effect_names

    def test_collinearity_is_found_among_thousands_of_levels(self):
        data = br.simulate.racing(contests=8000, effects=(), matchmaking="random", seed=1).data
        kart = np.random.default_rng(1).integers(3000, size=data.n_entries)
        data = replace(data, covariates=pd.DataFrame({"kart": kart, "old": np.isin(kart, [7, 8])}))
        assert build_design(data, "C(kart)").matrix.shape == (48_000, 2999)
        with pytest.raises(DataError, match=r"terms '\S+T.7\]', '\S+T.8\]', 'old' are collinear"):
            build_design(data, "C(kart) + old")

    @pytest.mark.parametrize(
        ("groups", "message"),
        [
            (["team"], "no column 'team'"),
            (["tyre:year"], "no column 'year'"),
            (["track"], "'track' is the same for all in each contest"),
            (["kart"], "'kart' is empty in row 5"),
            (["tyre:season", "season:tyre"], "given twice"),
            ([3], "A group is 3"),
        ],
    )
    def test_groups(self, groups, message):
        with pytest.raises(br.BayesRankError, match=message):
            design_of("", with_cell("kart", 5, None), groups)


class TestEncoder:
    FORMULA = "scale(x) + poly(z, 2):turbo + tyre + x:C(season)"

    @pytest.mark.parametrize("formula", [FORMULA, FORMULA + " + kart"])
    def test_a_stored_encoder_repeats_the_training_rows(self, formula):
        design = design_of(formula.replace("scale(x)", "scale(`g g`)"))
        encoder = Encoder.from_json(design.encoder.to_json())
        for rows in (slice(7, 8), slice(3, 40), slice(0)):
            matrix, new = encoder.encode(FRAME[rows])
            np.testing.assert_allclose(dense(matrix), dense(design.matrix)[rows])
            assert not new.any()
        assert encoder.terms == design.effect_names

    @pytest.mark.parametrize("column", ["tyre", "kart"])
    def test_an_unseen_level_is_zeros_and_new(self, column):
        matrix, new = design_of(column).encoder.encode(with_cell(column, 1, "other").head(3))
        assert new.tolist() == [False, True, False]
        assert not dense(matrix)[1].any()

    def test_coming_entries_are_checked(self):
        encoder = design_of("x + tyre").encoder
        with pytest.raises(DataError, match=r"uses the column 'tyre'.*have none"):
            encoder.encode(FRAME[["x"]])
        with pytest.raises(DataError, match="'x' is empty in row 9"):
            encoder.encode(with_cell("x", 9, None)[8:12])
        with pytest.raises(DataError, match="'x' holds text"):
            encoder.encode(FRAME.assign(x="fast"))

    @pytest.mark.parametrize("season", [2014, 2014.0, "2014"])
    def test_levels_match_whatever_their_type(self, season):
        design = design_of("x:C(season)", groups=["tyre:season"])
        coming = pd.DataFrame({"tyre": ["wet", "slick"], "season": season, "x": 2})
        coded = design.groups[0].code(Rows.of_frame(coming))
        assert design.groups[0].levels[coded.codes[0]] == "wet:2014"
        assert coded.unseen.tolist() == [False, True]
        assert design.encoder.encode(coming)[0].tolist() == [[2, 0], [2, 0]]

    def test_a_stored_formula_is_checked_like_a_typed_one(self, tmp_path):
        stored = json.loads(design_of("x").encoder.to_json())
        stored["formula"] = f"open({str(tmp_path / 'made')!r}, 'w')"
        with pytest.raises(DataError, match="cannot hold"):
            Encoder.from_json(json.dumps(stored))
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize("text", ["", "[]", "{}", '{"formula": "x", "blocks": []}'])
    def test_damaged_json_is_refused(self, text):
        with pytest.raises(DataError, match="damaged"):
            Encoder.from_json(text)

    def test_lost_training_state_is_refused(self):
        stored = json.loads(design_of("scale(x)").encoder.to_json()) | {"memory": {}}
        with pytest.raises(DataError, match="damaged"):
            Encoder.from_json(json.dumps(stored)).encode(FRAME)
