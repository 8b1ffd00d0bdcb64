import base64
import re
import zlib
from dataclasses import replace
from functools import cache

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.errors import Option
from bayesrank.report import background, comparing, descriptions, of_fit, tables
from bayesrank.report.checks import model_checks
from bayesrank.report.digest import Digest
from bayesrank.report.explorer.page_data import page_data
from bayesrank.report.page import Page, Section
from bayesrank.report.words import percent
from tests import specimens
from tests.report import pages
from tests.results.saved_fits import SAVED
from tests.specimens import comparison, field, fitted, posterior, quiet, top, words

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ABC = br.Rankings.from_orderings([["a", "b", "c"], ["b", "a", "c"], ["a", "c", "b"]] * 10)
JARGON = re.compile(
    r"covariate|NUTS|Pareto|posterior|Gaussian|likelihood|ELPD|R-hat|log loss|log-odds"
    r"|design effect|\bC\(|\[T\.|center\(|\w=|--\w",
    re.IGNORECASE,
)


def said(result):
    """The words of the notebook's cell, which open with those at the top of the report."""
    return words(result._repr_html_())


def headlines(result):
    return list(map(words, re.findall(r"<li><strong>(.*?)</strong>", result._repr_html_())))


def passing(kind):
    """The specimens are sampled so briefly that they may fail their checks."""
    return specimens.as_if_converged(fitted(kind))


@pytest.mark.parametrize("kind", specimens.KINDS)
def test_every_kind_of_fit_has_a_whole_report(kind):
    fit = fitted(kind)
    html = fit.report()
    sections = re.findall(r"<h2>(.*?)</h2>", html)
    assert sections[-3:] == ["Data", "Model", "Diagnostics"]
    assert ("Effects" in sections) == bool(fit.design.effect_names)
    assert (
        ("Leaderboard" in sections)
        == ("Head to head" in sections)
        != kind.startswith("conditional")
    )
    assert ("Referees" in sections) == (kind in ("mixture", "iterative"))
    assert ("Consistency" in sections) == kind.startswith("thurstone")
    assert ("Model checks" in sections) == (kind in ("posterior", "thurstone", "mixture"))
    assert ("~" in words(html)) == (fit.method in ("nuts", "laplace", "map"))  # priors
    assert html.index('class="br-findings"') < html.index("<nav") < html.index("<table>")
    assert not JARGON.search(top(html))
    assert all(re.search(r"\d", alt) for alt in re.findall(r'alt="([^"]*)"', html))
    assert ("Do not rely" in top(html)) != fit.diagnose().ok
    assert not re.search(r"\bnan\b|\bNone\b", words(html))
    assert all(link[0] == "#" or link[:5] == "data:" for link in links(html))


def links(html):
    return re.findall(r'(?:href|src|srcset)="([^"]*)"', html)


def test_effects_are_told_as_chances_with_their_direction():
    text, chance = said(fitted("mle")), fitted("mle").win_chances()["chance"]
    assert "A larger number for “x1” goes with better results" in text
    assert f"x1 higher by 1 beats an otherwise equal rival {chance['x1']:.0%} of the time" in text
    assert "A larger number for “x2” goes with worse results" in text
    assert "No clear effect of “x3”" in text
    assert "need not be causes" in text


def test_a_constraint_is_not_taken_for_evidence():
    assert headlines(passing("conditional posterior")) == [
        "How much each term helps, if none can harm"
    ]


@pytest.mark.parametrize(
    ("lead", "headline"),
    [
        (1.0, "“a” is very likely the strongest"),
        (0.14, "“a” is probably the strongest"),  # Φ(0.14 / 0.1 / √2) is 84%
        (0.03, "“a” is ahead, but the lead is not settled"),
        (0.0, "have the best chances to be the strongest"),
    ],
)
def test_a_leader_is_named_only_as_surely_as_the_draws_allow(lead, headline):
    assert headline in said(posterior(ABC, [lead, 0, -2]))


@pytest.mark.parametrize(
    ("orders", "headline"),
    [
        (["ab"] * 60 + ["ba"] * 10, "“a” is clearly ahead"),
        (["ab"] * 30 + ["ba"] * 25, "the lead is not settled"),
        (["ab", "ba"] * 20, "No clear leader"),
        (["abc", "acb"] * 20, "cannot name a leader"),
    ],
)
def test_a_point_fit_does_not_crown_a_leader_by_luck(orders, headline):
    data = br.Rankings.from_orderings([list(order) for order in orders])
    assert headline in said(quiet(br.BradleyTerry().fit, data, method="mle"))


def test_the_detector_crowns_nobody_in_noise_by_dropping_those_who_disagree():
    rng = np.random.default_rng(7)
    noise = br.Rankings.from_orderings([list(rng.permutation([*"abcdef"])[:4]) for _ in range(100)])
    fit = quiet(br.PlackettLuceMixture().fit, noise, "iterative")
    table = fit.strengths()
    assert table["lower"].iloc[0] > table["upper"][1:].max()
    assert headlines(fit)[1].endswith("the lead is not settled")
    assert "These ranges are too narrow" in said(fit)


def test_a_failed_fit_claims_nothing():
    html = posterior(ABC, [1, 0, -1], apart=1.0).report()
    assert "Do not rely" in top(html)
    assert not re.search("strongest|“a”|passed|chains", top(html))
    assert "What failed The chains disagree about strength[a]" in words(html)
    assert "strength[a]" in specimens.drawn_text(html)


def test_leagues_are_flagged_and_nobody_is_ranked_across_them():
    data = br.Rankings.from_orderings([["a", "b"], ["b", "a"], ["x", "y"], ["y", "x"]] * 3)
    html = posterior(data, [3, 2, 0, 1]).report()
    assert "2 leagues that cannot be compared" in top(html)
    assert "No overall leader can be named Among the 2 items of the largest league alone" in top(
        html
    )
    assert not re.search(r"being best(?! in league)|How sure is the order", words(html))
    assert re.search(r" y 2 1 \S+ \S+ to \S+ 1 >99% ", words(html))  # first of its own league


def test_a_posterior_that_is_too_narrow_gives_no_probability_of_being_best():
    text = said(posterior(ABC, [1, 0, -1], likelihood="pairwise"))
    assert "These ranges are too narrow" in text
    assert not re.search("the strongest|being best", text)


def test_a_model_that_misses_the_upsets_is_flagged():
    right = field(200)
    assert model_checks(right)[1] == []
    too_sure = posterior(right.data, 3 * right.draws("strength").mean(axis=0))
    assert "More upsets than the model expects" in top(too_sure.report())


def test_an_accusation_is_a_probability():
    p_class = np.tile([[0.98], [0.01], [0.01]], 40)
    nobody = replace(fitted("mixture"), p_class=p_class.copy(), notes=())
    assert "does not clear everyone" in said(nobody)
    p_class[:, :4] = np.transpose([[0, 1, 0], [0.4, 0.6, 0], [0.45, 0.55, 0], [0.2, 0.4, 0.4]])
    text, names = said(replace(nobody, p_class=p_class)), nobody.referees().index
    assert "3 of 40 referees probably ranked at random" in text
    assert f"“{names[0]}” (over 99%), “{names[1]}” (60%) and “{names[2]}” (55%)" in text
    assert "Expect about 1 of them to be named wrongly" in text
    assert f"1 more may be careless For “{names[3]}”" in text
    assert "gives no probabilities" in said(fitted("iterative"))


def test_an_accusation_that_the_fit_itself_doubts_is_no_headline():
    p_class = np.tile([[0.98], [0.01], [0.01]], 40)
    p_class[:, :3] = [[0], [1], [0]]
    note = "The referees agree (p = 1e-04), so it may be taste. Fit with " + Option(tastes=2) + "."
    fit = replace(fitted("mixture"), p_class=p_class, notes=(note,))
    assert headlines(fit)[0].endswith("but may not have been careless")
    assert "The referees agree, so it may be taste." in said(fit)
    assert "probably at random" not in said(fit)


def test_a_failed_mixture_names_nobody_even_in_its_plots_and_data():
    fit = pages.saved("mixture_nuts")
    html = fit.report()
    data = zlib.decompress(base64.b64decode(re.search('data-page="([^"]*)', html)[1])).decode()
    everything = " ".join([words(html), data, *specimens.drawn_text(html)])
    assert "names no referee" in top(html)
    assert set(fit.data.items) <= set(re.findall(r"\w+", data))
    assert set(fit.data.referees).isdisjoint(re.findall(r"\w+", everything))


def test_the_report_says_how_a_file_was_read_and_what_was_left_out(tmp_path):
    lines = ["Race;Driver;Place", "1;a;1", "1;b;2", "2;b;1", "2;a;2", "2;c;DNS", "3;a;1"]
    (tmp_path / "races.csv").write_text("\n".join(lines))
    data = quiet(br.read, tmp_path / "races.csv")
    text = words(quiet(br.BradleyTerry().fit, data, method="mle").report())
    assert len(data.left_out) == 2
    assert all(line in text for line in [*data.reading, *data.left_out])


def test_a_vast_table_is_cut_and_says_where_the_rest_is():
    frame = pd.DataFrame({"estimate": np.arange(30_000.0)})
    shown = tables.table("", frame, tables.STRENGTHS, "fit.strengths()")
    assert (len(shown.rows), shown.more[0][-1].text) == (1000, "19999")
    text = words(Page("", "", [], sections=[Section("", [shown])]).document())
    assert "the first 1,000 of 30,000 rows. fit.strengths() gives them all" in text


def test_ten_thousand_items_with_dates_contexts_and_referees_take_under_5_mb(monkeypatch):
    monkeypatch.setattr(of_fit, "model_checks", lambda fit: ([], []))  # slow, and two small plots
    fit = pages.vast()
    assert fit.data.n_items > 9_900
    assert len(fit.report().encode()) < 4_800_000


def duels(*records):
    """From (winner, loser, times)."""
    return br.Rankings.from_orderings([[a, b] for a, b, times in records for _ in range(times)])


@pytest.mark.parametrize("method", ["mle", "posterior"])
def test_no_headline_names_an_item_with_a_handful_of_contests(method):
    data = duels(
        ("a", "b", 90),
        ("b", "a", 10),
        ("b", "c", 50),
        ("c", "b", 50),
        ("new", "a", 4),
        ("a", "new", 1),
    )
    means = data.items.map({"new": 4, "a": 2, "b": 0, "c": 0})
    fit = posterior(data, means) if method == "posterior" else br.BradleyTerry().fit(data, method)
    assert fit.strengths().index[0] == "new"
    (headline,) = headlines(fit)
    assert re.fullmatch("“a” is .*, of those with 20 contests or more", headline)
    assert "“new” could be the strongest of all, but has only 5 contests" in said(fit)


def test_an_open_race_names_those_in_it_and_marks_an_outsider_with_few_contests():
    data = duels(("a", "b", 40), ("b", "a", 40), ("new", "a", 2), ("b", "c", 40))
    means, sd = {"a": 1.05, "b": 1, "c": 1, "new": 0}, {"a": 0.01, "b": 0.5, "c": 0.5, "new": 1}
    fit = posterior(data, data.items.map(means), data.items.map(sd))
    assert re.fullmatch(
        "“[bc]”, “[bc]” and “a” have the best chances to be the strongest", *headlines(fit)
    )
    assert re.search(r"“new” \(1\d%, from only 2 contests\)", said(fit))


def test_nobody_leads_where_all_have_a_handful():
    assert headlines(posterior(duels(("a", "b", 5)), [3, 0])) == [
        "Too few contests to name a leader"
    ]


@cache
def karts():
    """Slicks help, and so does a kart that was driven in four races, all of which it won."""
    frame = specimens.races().to_frame()
    rng = np.random.default_rng(1)
    frame["tyre"] = np.where(frame["x1"] > 0.5, "slick", "grooved")
    frame["kart"] = rng.choice(["a", "b"], len(frame))
    frame.loc[frame.index[frame["rank"] == 1][:4], "kart"] = "rare"
    return frame


def test_a_level_is_set_against_its_reference_by_name():
    fit = br.BradleyTerry("C(tyre) + center(x2) + C(kart)").fit(
        br.Rankings.from_long(karts()), "laplace"
    )
    assert "For “tyre”, “slick” goes with better results than “grooved”" in headlines(fit)
    assert "A larger number for “x2” goes with worse results" in headlines(fit)
    assert fit.win_chances().loc["C(kart)[T.rare]", "lower"] > 0.5
    assert not any("rare” goes" in headline for headline in headlines(fit))
    assert "Strength holds “tyre”, “x2” and “kart” equal for all" in said(fit)
    assert not re.search(r"C\(|center\(|\[T\.", said(fit))


@pytest.mark.parametrize("formula", ["C(fuel, Treatment('alcohol'))", "leaded"])
def test_no_headline_rests_on_a_value_that_differs_in_a_handful_of_contests(formula):
    """In three races, half the field had another fuel, and beat all but one of the rest."""
    frame = specimens.races().to_frame()
    is_rare = frame["contest"].isin(frame["contest"].unique()[:3]) & frame["rank"].isin([1, 2, 4])
    frame["fuel"], frame["leaded"] = np.where(is_rare, "alcohol", "petrol"), 1 - is_rare
    fit = quiet(br.BradleyTerry(formula).fit, br.Rankings.from_long(frame), "mle")
    assert fit.win_chances()["upper"].iloc[0] < 0.5
    assert headlines(fit)[1].startswith("No clear")


def test_a_number_with_two_values_is_not_taken_for_a_yes_or_no():
    frame = karts().assign(tank=np.where(karts()["x1"] > 0.5, 1, 0.5))
    text = said(br.BradleyTerry("tank").fit(br.Rankings.from_long(frame), "mle"))
    assert "A larger number for “tank” goes with better results" in text
    assert "An entry with tank = 1 rather than 0.5 beats" in text


def test_the_panels_order_puts_an_unbeaten_item_first_and_a_winless_one_last():
    orders = [["top", "a", "b", "low"], *[["a", "b"]] * 3, ["b", "a"]]
    rows = [(n, item, k, f"j{n}") for n, order in enumerate(orders) for k, item in enumerate(order)]
    frame = pd.DataFrame(rows, columns=["contest", "item", "rank", "judge"])
    data = br.Rankings.from_long(frame, referee="judge")
    digest = Digest(quiet(br.BradleyTerry().fit, data, "mle"))
    rankings = quiet(page_data, digest)["rankings"]
    first = sum(rankings["size"][: rankings["size"].index(4)])
    assert rankings["panel"][first : first + 4] == [1, 2, 3, 4]
    assert digest.trusted_referees.loc["j0", "agreement"] == 1


def test_a_settled_rank_is_not_read_out_as_a_range():
    table = pd.DataFrame({"p_best": [1, 0], "rank_lower": [1, 2], "rank_upper": [1, 3]}, [*"ab"])
    assert re.search("ranks 1; .* ranks 2 to 3", descriptions.ranks(table))


def test_a_term_in_a_product_has_no_chance_of_its_own():
    fit = br.BradleyTerry("x2 * C(tyre)").fit(br.Rankings.from_long(karts()), "mle")
    assert "goes with" not in said(fit)
    assert "x2 × tyre = slick rather than grooved" in said(fit)


@pytest.mark.parametrize(
    ("formula", "headline"),
    [
        ("boost:I(wet == 0)", "“boost” goes with better results, where wet is 0"),
        ("boost:C(sky)", "“boost” goes with better results, where sky is dry"),
        ("boost + boost:C(sky)", "The effect of “boost” depends on “sky”"),
        ("x:I(wet == 0) + x:I(wet == 1)", "Results vary with “x” and “wet”"),
        ("I(x > 0)", "“x > 0” goes with better results"),
    ],
)
def test_only_a_difference_between_effects_is_told_as_a_dependence(formula, headline):
    """A boost helps only in the dry, and x helps in all weathers."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"contest": np.repeat(range(300), 4), "item": list("abcd") * 300})
    frame["wet"], frame["boost"] = frame["contest"] % 2, rng.integers(2, size=1200)
    frame["sky"], frame["x"] = np.where(frame["wet"], "rain", "dry"), rng.normal(size=1200)
    pace = 2 * frame["boost"] * (1 - frame["wet"]) + frame["x"] + rng.gumbel(size=1200)
    data = br.Rankings.from_long(
        frame.assign(rank=pace.groupby(frame["contest"]).rank(ascending=False))
    )
    fit = br.BradleyTerry(formula).fit(data, "mle")
    assert re.match(headline, headlines(fit)[1])
    assert not re.search(r"==|[CI]\(", said(fit))


@pytest.mark.parametrize(
    ("unranked", "how"), [("behind", "count as behind all"), ("drop", "cost them nothing")]
)
def test_the_leaderboard_says_how_those_who_did_not_finish_were_counted(unranked, how):
    frame = specimens.races().to_frame()
    frame["rank"] = frame["rank"].mask(frame.index.isin(frame.index[frame["rank"] == 3][:7]))
    fit = br.BradleyTerry().fit(br.Rankings.from_long(frame, unranked=unranked), "mle")
    assert re.search(rf"did not finish[^.]*7 entries[^.]*{how}", said(fit))


def test_the_title_is_the_files_name_unless_given(tmp_path):
    specimens.races().to_frame().to_csv(tmp_path / "Spring cup.csv", index=False)
    br.ConditionalPairwise("x1").fit(br.read(tmp_path / "Spring cup.csv"), "mle").save(
        tmp_path / "f"
    )
    fit = br.load(tmp_path / "f")
    assert "<h1>Spring cup.csv</h1>" in fit.report()
    assert "<h1>&lt;b&gt;Cup</h1>" in fit.report(title="<b>Cup")


def test_no_folder_of_the_writers_machine_is_passed_on(tmp_path):
    paths = [tmp_path / "private" / year / "races.csv" for year in ("2023", "2024")]
    for path, separator in zip(paths, ",;", strict=True):
        path.parent.mkdir(parents=True)
        specimens.races().to_frame().to_csv(path, index=False, sep=separator)
    br.ConditionalPairwise("x1").fit(br.read(paths), "mle").save(tmp_path / "f")
    fit = br.load(tmp_path / "f")
    assert "2024/races.csv" in fit.report()
    assert "private" not in fit.report() + fit.data.to_frame().to_csv()


def test_a_backtest_says_how_often_the_favourite_won_and_whom_a_surprise_beat():
    frame = pages.match_frame(6, 120)
    result = quiet(
        br.backtest, br.BradleyTerry(), br.Rankings.from_long(frame), "2022-01-01", time="date"
    )
    p, rank = (result.entries[name].to_numpy(float).reshape(-1, 2) for name in ("p_win", "rank"))
    won = np.sign(p[:, 0] - p[:, 1]) == np.sign(rank[:, 1] - rank[:, 0])
    html = result.report()
    assert f"The favourite won {won.mean():.0%} of the time" in top(html)
    assert f"had expected {p.max(axis=1).mean():.0%}" in top(html)
    assert not JARGON.search(top(html))
    worst = result.entries[result.entries["contest"] == result.contests["log_loss"].idxmax()]
    favourite = worst.set_index("item")["p_win"].idxmax()
    assert f" {result.contests['p'].min():.1%} {favourite} " in words(html)


def test_priors_print_their_numbers():
    priors = background.priors_line(br.load(SAVED / "format-2" / "mixture_nuts.nc"))
    assert priors.count("Beta(1, 4)") == 1
    assert "Beta(0.25, 8)" in priors
    assert not re.search(r"Beta\([^)]*[a-z]", priors)


@pytest.mark.parametrize(("team_size", "mean"), [(1, "1"), (2, "0.71")])
def test_the_usual_prior_on_strengths_prints_its_mean_for_the_data(team_size, mean):
    data, _ = br.simulate.drifting(players=100, months=12, team_size=team_size, seed=1)
    priors = background.priors_line(br.BradleyTerry().fit(data, "laplace"))
    assert re.search(r"Exponential, with mean ([\d.]*\d)(?! /)", priors)[1] == mean


def test_no_prior_on_habit_is_listed_where_the_data_have_no_order_shown():
    fit = pages.saved("mixture_nuts")
    assert fit.model.habit
    assert fit.data.shown is None
    assert "order shown" not in background.priors_line(fit)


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


def test_a_comparison_opens_in_plain_words_and_then_gives_its_whole_verdict():
    sound = {name: fit for name, fit in comparison().fits.items() if fit.method == "mle"}
    for result in (comparison(), quiet(br.compare, sound, refit=False)):
        html, failed = result.report(), not result.diagnostics["ok"].all()
        assert not JARGON.search(top(html))
        assert (f"use “{result.recommended}”" in top(html)) == (result.recommended is not None)
        assert letters(result.verdict) in letters(words(html))
        assert letters(result.verdict) in letters(said(result))
        assert ("Do not rely" in top(html)) == failed
        assert set(result.fits) <= specimens.drawn_text(html)


def test_a_comparison_counts_the_disputed_effects_that_it_does_not_name():
    result = comparison()
    index = pd.MultiIndex.from_product([[*"uvwxyz"], ["check"]], names=["term", "fit"])
    effects = pd.DataFrame({"z": 9.0, "disagrees": True}, index)
    page = comparing.overview(replace(result, effects=effects))
    assert page.findings[1].headline.endswith("“w”, “x” and 2 more")


def letters(text):
    return re.sub(r"\W", "", text.lower())


def test_a_group_has_its_own_finding_and_table():
    fit = specimens.hostile()
    html = fit.report()
    assert "By “<u>$car$”: " in top(html)
    assert "Strengths, by “<u>$car$”" in words(html)
    assert words(html).count("<b>kit = ") >= len(fit.design.effect_names)


def test_a_groups_leader_is_as_sure_as_its_draws():
    fit = pages.saved("bradley-terry_laplace")
    wins = np.bincount(fit.draws(fit.design.groups[0].variable).argmax(axis=1))
    assert f"the strongest of 3 is {wins.max() / wins.sum():.0%}" in said(fit)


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
