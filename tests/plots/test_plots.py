import io
import itertools

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.plots.canvas import legend, narrow, new_plot, short
from bayesrank.plots.forest import key
from tests.specimens import HOSTILE, comparison, field, fitted, hostile, posterior, quiet

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def dots(axes):
    return np.asarray(axes.collections[-1].get_offsets())


def with_noise(table):
    noise = np.exp(np.random.default_rng(1).normal(-0.35, 0.4, len(table)))
    return table.assign(noise=noise, noise_lower=noise / 1.5, noise_upper=noise * 1.5)


def doubts(index):
    p = np.random.default_rng(1).dirichlet([3, 1, 0.3], len(index))
    return pd.DataFrame({"p_semi": p[:, 1], "p_reversed": p[:, 2]}, index)


def assert_readable(figure):
    """No label is cut off or lies on its neighbour, and the labels leave room for the plot."""
    figure.draw_without_rendering()
    assert figure.get_figheight() < 12
    extent, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert min(extent.x0, extent.y0, width - extent.x1, height - extent.y1) > -0.02
    for axes in figure.axes:
        assert axes.get_position().width > 0.35
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            boxes = [label.get_window_extent() for at, label in ticks if low <= at <= high]
            assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


@pytest.mark.parametrize("n_items", [5, 5000])
@pytest.mark.parametrize("name", ["leaderboard", "rank_probabilities", "noise", "referees"])
def test_plots_of_items_are_readable_at_any_size(name, n_items):
    fit = field(n_items, 100)
    table = with_noise(quiet(fit.strengths)).rename(lambda item: f"{'A Long Name ' * 9}{item}")
    given = {"rank_probabilities": fit, "referees": doubts(table.index)}.get(name, table)
    figure = getattr(br.plots, name)(given)
    assert_readable(figure)
    if n_items > 5 and name != "noise":
        assert "of 5,000" in figure.axes[0].get_title("right")
    narrow(figure)
    assert_readable(figure)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("effects", "mle"),
        ("leaderboard", "map"),
        ("noise", "thurstone"),
        ("referees", "iterative"),
        ("upsets", "mixture"),
        ("calibration", "posterior"),
        ("chains", "mixture"),
        ("estimators", None),
        ("predictive", None),
    ],
)
def test_plots_leave_matplotlib_as_it_was(name, kind):
    result = fitted(kind) if kind else comparison()
    before = dict.copy(mpl.rcParams), plt.get_fignums()
    figure = getattr(br.plots, name)(result)
    assert_readable(figure)
    narrow(figure)
    assert_readable(figure)
    assert (dict.copy(mpl.rcParams), plt.get_fignums()) == before


def test_the_leaderboard_draws_the_table():
    table = fitted("mle").strengths(prob=0.5)
    (axes,) = br.plots.leaderboard(fitted("mle"), prob=0.5).axes
    assert labels(axes) == [f"{n}. {item}" for n, item in enumerate(table.index, 1)]
    np.testing.assert_allclose(dots(axes)[:, 0], table["estimate"])
    lines = np.array(axes.collections[0].get_segments())
    np.testing.assert_allclose(lines[:, :, 0], table[["lower", "upper"]])


def test_leagues_are_kept_apart_and_infinite_strengths_are_named():
    data = br.Rankings.from_orderings([["a", "b", "c"], ["a", "c", "b"], ["x", "y"], ["y", "x"]])
    fit = quiet(br.BradleyTerry().fit, data, method="mle")
    (axes,) = quiet(br.plots.leaderboard, fit).axes
    assert [label[-2] for label in labels(axes)] == list("11122")
    assert [text.get_text() for text in axes.texts] == ["no finite estimate →"]


@pytest.mark.parametrize("n_items", [2, 13, 14, 5000])
def test_pooled_ranks_keep_all_the_probability(n_items):
    orders = [[f"i{n}", f"i{n + 1}"] for n in range(n_items - 1)]
    fit = posterior(br.Rankings.from_orderings(orders), 0.0, 1.0, 50)
    cells = br.plots.rank_probabilities(fit).axes[0].collections[0].get_array()
    np.testing.assert_allclose(cells.sum(axis=1), 1)
    np.testing.assert_allclose(cells[:, 0], fit.rank_probabilities(top=1)[1].iloc[:20])


def test_effects_on_either_scale_and_the_clearest_of_many():
    fit = fitted("mle")
    chances = br.plots.effects(fit, "chance").axes[0]
    np.testing.assert_allclose(dots(chances)[:, 0], fit.win_chances()["chance"])
    assert labels(br.plots.effects(fit, top=2).axes[0]) == ["x1", "x2"]


def test_a_level_is_named_beside_its_reference():
    figure = br.plots.effects(hostile(), "chance")
    assert "<b>kit = _under\nnot =1+1" in labels(figure.axes[0])
    assert_readable(figure)


def test_the_most_doubted_referee_is_on_top():
    table = fitted("mixture").referees()
    axes = br.plots.referees(fitted("mixture")).axes[0]
    assert labels(axes)[0] == (table["p_semi"] + table["p_reversed"]).idxmax()


def test_labels_stay_text_and_raise_no_warning():
    table = with_noise(hostile().strengths())
    figures = [br.plots.leaderboard(table), br.plots.noise(table), br.plots.effects(hostile())]
    figures += [br.plots.referees(doubts(HOSTILE))]
    for figure in figures:  # "$\nope^$" is not valid maths, so parsing it would raise
        figure.savefig(io.BytesIO(), format="png", dpi=30, bbox_inches="tight")
    assert {"$\\nope^$", "_under", "東京 Räikkönen"} <= set(labels(figures[-1].axes[0]))
    assert figures[0]._repr_png_().startswith(b"\x89PNG")


def test_a_legend_keeps_underscores_and_dollars():
    figure, _ = new_plot(1)
    legend(figure, [(key("red"), label) for label in HOSTILE[2:4]])
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.legends[0].get_texts()] == HOSTILE[2:4]


@given(st.text(max_size=200))
def test_a_short_label_is_one_bounded_line(label):
    assert len(short(label)) <= 48
    assert len(short(label).splitlines()) <= 1


@pytest.mark.parametrize(
    ("name", "kind", "options", "message"),
    [
        ("effects", "iterative", {}, "give the model a formula"),
        ("effects", "mle", {"scale": "odds"}, "choose one of 'score', 'chance'"),
        ("leaderboard", "conditional", {}, "has no strengths"),
        ("leaderboard", "mle", {"top": 0}, "top is 0"),
        ("rank_probabilities", "mle", {}, "no posterior of the leaderboard"),
        ("noise", "mle", {}, "give a Thurstone fit"),
        ("referees", "mle", {}, "Fit PlackettLuceMixture"),
        ("upsets", "mle", {}, "needs a posterior"),
        ("chains", "mle", {}, "needs posterior draws"),
        ("estimators", "mle", {}, "br.compare"),
    ],
)
def test_a_plot_that_does_not_apply_says_why(name, kind, options, message):
    with pytest.raises(br.BayesRankError, match=message):
        getattr(br.plots, name)(fitted(kind), **options)
