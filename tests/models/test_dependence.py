import numpy as np
import pytest

import bayesrank as br
from bayesrank.models.dependence import Dependence, dependence, has_repeats, residuals


def panel(rng, referees, items, contests, size, personal_sd):
    own = rng.normal(size=items) + personal_sd * rng.normal(size=(referees, items))
    referee = np.arange(referees).repeat(contests)
    shown = rng.random((len(referee), items)).argsort(axis=1)[:, :size]
    order = (-own[referee[:, None], shown] - rng.gumbel(size=shown.shape)).argsort(axis=1)
    return br.Rankings.from_orderings(np.take_along_axis(shown, order, 1).tolist(), referee)


def found(data):
    return dependence(data, data.referee, residuals(data, br.BradleyTerry().design(data)))


@pytest.mark.parametrize("design", [(40, 8, 6, 4), (5, 60, 80, 2), (8, 3, 40, 2)])
def test_it_holds_its_level_and_finds_personal_tastes(design):
    rng = np.random.default_rng(1)
    alike = [found(panel(rng, *design, 0)) for _ in range(40)]
    assert np.mean([each.design_effect for each in alike]) == pytest.approx(1, abs=0.15)
    assert sum(each.p_value < 0.05 for each in alike) <= 6
    assert found(panel(rng, *design, 1.5)).matters


def test_nothing_is_found_where_nobody_sees_an_item_twice():
    data = panel(np.random.default_rng(1), 30, 6, 1, 4, 2)
    assert not has_repeats(data, data.referee)
    assert found(data) == Dependence()


def test_a_weight_counts_as_repeats():
    lists, referees, weights = [list("abc"), list("cb"), list("ca")], list("xyy"), [3, 4, 1]
    weighted = br.Rankings.from_orderings(lists, referees, weights=weights)
    copies = [lists[n] for n in np.arange(3).repeat(weights)]
    copied = br.Rankings.from_orderings(copies, np.repeat(referees, weights))
    assert found(weighted) == pytest.approx(found(copied))
