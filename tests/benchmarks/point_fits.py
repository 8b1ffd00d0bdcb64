"""Point fits beside choix, evalica, and R's `coxph`."""

from functools import partial

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, peer, public, timed, timed_peer
from tests.benchmarks.rlang import numbered, survival

# The tolerances are looser than choix's own: nearly all strengths are then right to four decimals.
I_LSR, MM = ("ilsr_rankings", 1e-5), ("mm_rankings", 1e-6)
MOST_FOR_I_LSR = 3000  # items; it factors a dense matrix at each step, and then MM is quicker


def by_choix(frame, method, tolerance):
    item, names = pd.factorize(frame["item"])
    contest = pd.factorize(frame["contest"])[0]
    ordered = item[np.lexsort((frame["rank"].to_numpy(), contest))].tolist()
    ends = np.cumsum(np.bincount(contest)).tolist()
    orders = [ordered[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    strengths = getattr(peer("choix"), method)(len(names), orders, tol=tolerance)
    return pd.Series(strengths - strengths.mean(), names).sort_values(ascending=False)


def beside_choix(work, frame):
    """Ours also gives each item's SD and interval."""
    model = br.BradleyTerry()
    ours, table = timed(lambda: model.fit(br.Rankings.from_long(frame), "mle").strengths(), 7)
    method = I_LSR if len(table) <= MOST_FOR_I_LSR else MM
    theirs, strengths = timed_peer(lambda: by_choix(frame, *method))
    gaps = (table["estimate"] - strengths).abs()
    assert gaps.quantile(0.99) < 1e-4, gaps.describe()
    assert gaps.max(skipna=False) < 0.02, gaps.describe()
    return Result(f"mle and strengths, {work}", f"choix.{method[0]}", ours, theirs, target=20)


def league(players, games, **settings):
    """Without those who are unbeaten or winless, for whom choix has no answer."""
    data = shapes.racing(players, games, effects=(), **settings)
    table, frame = br.BradleyTerry().fit(data, "mle").strengths(), data.to_frame()
    frame = frame[frame["item"].isin(table.index[np.isfinite(table["estimate"])])]
    return frame[frame.duplicated("contest", keep=False)].reset_index(drop=True)


def sushi():
    data = br.read(public("as-saved/sushi.soc"))
    voters = data.subset(np.arange(data.n_contests).repeat(data.weight.astype(int)))
    columns = {"contest": voters.contest, "item": data.items[voters.item], "rank": voters.place}
    return beside_choix("sushi", pd.DataFrame(columns))


def sizes():
    for items in 300, 450, 600, 1000, 1500, 2400, 3000, 10_000:
        yield beside_choix(f"{items:,} items, 20 games of 6", league(items, 20))


def unequal_rankings():
    return beside_choix("1,000 items in contests of 2 to 12", league(1000, 30, size=(2, 12)))


def few_items():
    return beside_choix("12 items in 10,000 contests of 6", league(12, 5000))


def by_evalica(frame, is_coded):
    """Given columns of text, most of its time goes on numbering them; so one can do that for it."""
    evalica, sides, index = peer("evalica"), (frame["a"], frame["b"]), None
    meanings = {"a": evalica.Winner.X, "b": evalica.Winner.Y, "draw": evalica.Winner.Draw}
    outcome, words = pd.factorize(frame["outcome"])
    winners = np.array([meanings[word] for word in words], object)[outcome].tolist()
    if not is_coded:
        return np.log(evalica.bradley_terry(*sides, winners).scores)
    codes, names = pd.factorize(pd.concat(sides))
    sides, index = np.split(codes, 2), pd.RangeIndex(len(names))
    return np.log(evalica.bradley_terry(*sides, winners, index).scores).rename(names.__getitem__)


def leaderboard(frame, method):
    return br.BradleyTerry().fit(br.Rankings.from_pairs(frame), method).strengths()


def beside_evalica(method, n_items, draws=0.0):
    """Ours also gives intervals; evalica's are a bootstrap, which is left out."""
    frame = shapes.million_votes(n_items, draws)
    ours, table = timed(partial(leaderboard, frame, method))
    work = f"{method} and strengths, 1M votes on {n_items:,} items" + (
        ", with draws" if draws else ""
    )
    for is_coded, name in (False, "evalica's point fit"), (True, "the same, on numbered items"):
        theirs, found = timed_peer(partial(by_evalica, frame, is_coded))
        assert table["estimate"].corr(found) > 0.999
        if method == "mle":
            np.testing.assert_allclose(
                table["estimate"], found[table.index] - found.mean(), 0, 1e-3
            )
        yield Result(work, name, ours, theirs, target=5)


def labelled_pairs():
    for n_items in 100, 1000, 3000:
        yield from beside_evalica("mle", n_items)


def beside_coxph(shape):
    """Plackett-Luce with covariates is Cox's model, with a stratum for each contest."""
    data, formula = shape(100, games=100)
    model, frame = br.BradleyTerry(formula), data.to_frame()
    ours, table = timed(lambda: model.fit(br.Rankings.from_long(frame), "mle").effects(), 5)
    fit = model.fit(data, "mle")
    columns, terms = numbered(fit.design.matrix)
    last = np.repeat(data.place[data.starts[1:] - 1], np.diff(data.starts))
    rows = pd.DataFrame(columns).assign(
        time=data.place + 1, picked=(data.place < last) * 1, item=data.item, contest=data.contest
    )
    call = f"coxph(Surv(time, picked) ~ {terms} + factor(item) + strata(contest), rows)"
    theirs, _, maximum, *answers = survival(call, rows)
    expected = np.column_stack(answers)[: len(columns)]
    np.testing.assert_allclose(table[["estimate", "sd"]], expected, atol=1e-5)
    np.testing.assert_allclose(fit.log_likelihood, maximum)
    work = f"mle and effects, {shape.__name__.replace('_', ' ')}"
    return Result(work, "R coxph", ours, theirs, target=5)


CASES = [
    sushi,
    sizes,
    unequal_rankings,
    few_items,
    labelled_pairs,
    *shapes.each(beside_coxph, shapes.unequal_sizes, shapes.pairs, shapes.many_levels),
]
