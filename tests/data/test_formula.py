from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.data.formula.parsing import parse
from bayesrank.errors import DataError, ModelError
from bayesrank.terms.design import build_design

DATA = br.simulate.racing(players=12, seed=1).data


@pytest.mark.parametrize(
    "formula",
    [
        "print(x)",
        "I(x.real)",
        "x.abs()",
        "np.load('file')",
        "{x[0]}",
        "I([v for v in x])",
        "I((lambda: x)())",
        "I(f'{x}')",
        "I('a' * 9)",
        "log(x, out=z)",
        "log(*x)",
        "log(C(x))",
        "C(x, reference=str(1))",
        "C(x, contr.sum)",
        "2:x",
    ],
)
def test_only_listed_syntax_is_allowed(formula):
    with pytest.raises(ModelError, match=r"cannot hold .* It may use"):
        parse(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x +", "does not parse"),
        ("log(x", "does not parse"),
        ("top speed", "does not parse.*backticks"),
        ("x + (1 | car)", "random effect in groups="),
        ("x | car", "random effect in groups="),
        ("rank ~ x", "has a left side"),
        ("x + x^2", r"For a square, write I\(x\*\*2\)"),
        ("poly(x, 1000)", "degree from 1 to 10"),
        ("*".join("abcdefghijklmnopqrstuvwxyz"), "too many terms"),
        ("(a + b + c + d)**40", "too many terms"),
        ("poly(a, 9):poly(b, 9):poly(c, 9):poly(d, 9)", "too many terms"),
        ("x + " * 2000 + "x", "longer than"),
        (["x"], "give it as text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(ModelError, match=message) as caught:
        parse(formula)
    assert "\x1b" not in str(caught.value)


def test_a_plain_sum_is_read_as_formulaic_reads_it():
    def names(formula):
        return [[factor.name for factor in term] for term in parse(formula)]

    assert (
        names(" z+ é_1 + class+z") == names("1 + z+ é_1 + class+z") == [["z"], ["é_1"], ["class"]]
    )


def test_names_are_columns_and_never_variables():
    with pytest.raises(DataError, match="no column 'DATA'"):
        build_design(DATA, "I(x1 * DATA)")


def test_a_vast_power_is_not_computed():
    with pytest.raises(DataError, match="not a finite number"):
        build_design(DATA, "I(x1 + 9**9**9**9)")


PIECES = [*"+-*:()`'{}~|/,.^ 012", "x1", "x2", "item", "**", "C(", "I(", "log(", "poly(", " > "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@pytest.mark.filterwarnings("ignore")
def test_any_text_gives_a_design_or_one_of_our_errors(formula):
    with suppress(br.BayesRankError):
        design = build_design(DATA, formula)
        assert design.matrix.shape == (DATA.n_entries, len(design.effect_names))
        assert (design.scale > 0).all()
