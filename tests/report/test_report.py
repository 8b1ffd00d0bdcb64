import re
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.report import tables
from bayesrank.report.checks import model_checks
from bayesrank.report.words import percent
from tests import specimens
from tests.specimens import comparison, field, fitted, posterior, quiet, top, words

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ABC = br.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"], ["a", "c", "b"]])


def said(result):
    """The words of the notebook's cell, which are those at the top of the report."""
    return words(result._repr_html_())


@pytest.mark.parametrize("kind", specimens.KINDS)
def test_every_kind_of_fit_has_a_whole_report(kind):
    fit = fitted(kind)
    html = fit.report()
    sections = re.findall(r"<h2>(.*?)</h2>", html)
    assert sections[-3:] == ["Data", "Model", "Diagnostics"]
    assert ("Effects" in sections) == bool(fit.design.effect_names)
    assert ("Strengths" in sections) != kind.startswith("conditional")
    assert ("Referees" in sections) == (kind in ("mixture", "iterative"))
    assert ("Consistency" in sections) == kind.startswith("thurstone")
    assert ("Model checks" in sections) == (kind in ("posterior", "thurstone", "mixture"))
    assert ("~" in words(html)) == (fit.method in ("nuts", "map"))  # priors
    assert html.index('class="br-findings"') < html.index("<figure>") < html.index("<table>")
    assert ("Do not rely" in top(html)) != fit.diagnose().ok
    assert not re.search(r"\bnan\b|\bNone\b", words(html))
    assert all(link[0] == "#" or link[:5] == "data:" for link in links(html))


def links(html):
    return re.findall(r'(?:href|src|srcset)="([^"]*)"', html)


def test_effects_are_told_as_chances_with_their_direction():
    text, chance = said(fitted("mle")), fitted("mle").win_chances()["chance"]
    assert "Higher “x1” goes with better results" in text
    assert f"x1 higher by 1 beats an otherwise equal rival {chance['x1']:.0%} of the time" in text
    assert "Higher “x2” goes with worse results" in text
    assert "No clear effect of “x3”" in text
    assert "need not be causes" in text


def test_a_constraint_is_not_taken_for_evidence():
    assert "goes with" not in said(fitted("conditional posterior"))


@pytest.mark.parametrize(
    ("lead", "headline"),
    [
        (1.0, "“a” is very likely the strongest"),
        (0.14, "“a” is probably the strongest"),  # Φ(0.14 / 0.1 / √2) is 84%
        (0.03, "No clear leader"),
    ],
)
def test_a_leader_is_named_only_as_surely_as_the_draws_allow(lead, headline):
    assert headline in said(posterior(ABC, [lead, 0, -2]))


@pytest.mark.parametrize(
    ("orders", "headline"),
    [
        (["ab"] * 60 + ["ba"] * 10, "“a” has the highest estimated strength"),
        (["ab"] * 3 + ["ba"] * 2, "the lead is not settled"),
        (["ab", "ba"], "No clear leader"),
        (["abc", "acb"], "cannot name a leader"),
    ],
)
def test_a_point_fit_does_not_crown_a_leader_by_luck(orders, headline):
    data = br.Rankings.from_orderings([list(order) for order in orders])
    assert headline in top(quiet(br.BradleyTerry().fit, data, method="mle").report())


def test_a_failed_check_stands_above_the_findings():
    html = posterior(ABC, [1, 0, -1], apart=1.0).report()
    assert top(html).index("The chains disagree about strength[a]") < top(html).index("strongest")
    assert "checks passed" not in top(html)
    assert "strength[a]" in specimens.drawn_text(html)


def test_leagues_are_flagged_and_nobody_is_ranked_across_them():
    data = br.Rankings.from_orderings([["a", "b"], ["b", "a"], ["x", "y"], ["y", "x"]])
    html = posterior(data, [3, 2, 0, 1]).report()
    assert "2 leagues that cannot be compared" in top(html)
    assert "No overall leader can be named Among the 2 items of league 1 alone" in top(html)
    assert not re.search(r"P\(best\)|How sure is the order", words(html))
    assert re.search(r" y 2 1 \S+ \S+ to \S+ 1 >99% ", words(html))  # first of its own league


def test_a_posterior_that_is_too_narrow_gives_no_probability_of_being_best():
    text = said(posterior(ABC, [1, 0, -1], likelihood="pairwise"))
    assert "These intervals are too narrow" in text
    assert not re.search(r"the strongest|P\(best\)", text)


def test_a_model_that_misses_the_upsets_is_flagged():
    right = field(200)
    assert model_checks(right)[1] == []
    too_sure = posterior(right.data, 3 * right.draws("strength").mean(axis=0))
    assert "More upsets than the model expects" in top(too_sure.report())


def test_an_accusation_is_a_probability():
    p_class = np.tile([[0.98], [0.01], [0.01]], 40)
    nobody = replace(fitted("mixture"), p_class=p_class.copy())
    assert "does not clear everyone" in said(nobody)
    p_class[:, :4] = np.transpose([[0, 1, 0], [0.4, 0.6, 0], [0.45, 0.55, 0], [0.2, 0.4, 0.4]])
    text, names = said(replace(nobody, p_class=p_class)), nobody.referees().index
    assert "3 of 40 referees probably ranked at random" in text
    assert f"“{names[0]}” (over 99%), “{names[1]}” (60%) and “{names[2]}” (55%)" in text
    assert "Expect about 1 of them to be named wrongly" in text
    assert f"1 more may be careless For “{names[3]}”" in text
    assert "gives no probabilities" in said(fitted("iterative"))


def test_the_report_says_how_a_file_was_read_and_what_was_left_out(tmp_path):
    lines = ["Race;Driver;Place", "1;a;1", "1;b;2", "2;b;1", "2;a;2", "2;c;DNS", "3;a;1"]
    (tmp_path / "races.csv").write_text("\n".join(lines))
    data = quiet(br.read, tmp_path / "races.csv")
    text = words(quiet(br.BradleyTerry().fit, data, method="mle").report())
    assert len(data.left_out) == 2
    assert all(line in text for line in [*data.reading, *data.left_out])


def test_a_large_table_keeps_both_ends_and_says_what_is_cut():
    frame = pd.DataFrame({"estimate": np.arange(100_000.0)})
    shown = tables.table("", frame, tables.STRENGTHS, "fit.strengths()", last=100)
    assert [shown.rows[n][0].text for n in (899, 900, -1)] == ["899", "99900", "99999"]
    assert "the first 900 and the last 100 of 100,000 rows" in shown.cut
    html = field(5000, 100).report()
    assert len(html) < 1_000_000
    assert "of 5,000 rows. fit.strengths() gives them all" in html


def test_the_file_is_the_page_whatever_the_plotting_style(tmp_path):
    fit = fitted("conditional")
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        html = fit.report(tmp_path / "out.html")
        assert mpl.rcParams["font.size"] == 30
    assert (tmp_path / "out.html").read_text("utf-8") == html == fit.report()
    assert [path.name for path in tmp_path.iterdir()] == ["out.html"]


def test_control_codes_in_labels_are_spelled_out():
    names = ["a\x00\x1b[31m", "b\u202eevil", "c\uffff\n"]
    html = posterior(br.Rankings.from_orderings([names, names[::-1]]), 0.0).report()
    assert not re.search("[\x00\x1b\u202e\uffff]", html)
    assert any("b\\u202eevil" in text for text in specimens.drawn_text(html))


def test_a_comparison_gives_its_whole_verdict_first():
    sound = {name: fit for name, fit in comparison().fits.items() if fit.method == "mle"}
    for result in (comparison(), quiet(br.compare, sound, refit=False)):
        html, failed = result.report(), not result.diagnostics["ok"].all()
        verdict = " ".join(result.verdict.split("\n")[failed:])
        assert letters(verdict) in letters(top(html))
        assert letters(verdict) in letters(said(result))
        assert ("Do not rely" in top(html)) == failed
        assert set(result.fits) <= specimens.drawn_text(html)


def letters(text):
    return re.sub(r"\W", "", text.lower())


def test_a_group_has_its_own_finding_and_table():
    fit = specimens.hostile()
    html = fit.report()
    assert "By “<u>$car$”: " in top(html)
    assert "Strengths: “<u>$car$”" in words(html)
    assert words(html).count("<b>kit = ") >= len(fit.design.effect_names)


def test_a_fit_on_a_cluster_reports_without_its_rows():
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(specimens.races().to_frame(), npartitions=1)
    text = words(br.ConditionalPairwise("x1").fit(frame, method="mle").report())
    assert "x1 higher by 1 beats" in text
    assert "stayed on a Dask cluster" in text


def test_a_cell_is_short_and_inert():
    cell = specimens.hostile()._repr_html_()
    assert not re.search("<script|<img|<b>|<body", cell)
    assert "mathjax_ignore" in cell
    assert len(field(5000, 100)._repr_html_()) < 15_000


@given(st.floats(0, 1), st.integers(0, 1))
def test_no_probability_is_shown_as_a_certainty(share, decimals):
    shown = percent(share, decimals)
    assert 0 < float(shown.strip("<>%")) < 100
    assert float(shown.strip("<>%")) == pytest.approx(100 * share, abs=1.001 * 10**-decimals)
