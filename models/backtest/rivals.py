"""Elo and openskill as forecasters of football, from earlier dates only.

Neither gives the three outcomes' chances with home advantage. So each gives a lead, and an ordered
logit on the lead and `home` is fitted to the past. Its setting is the one that does best there.
"""

from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

POINTS = {"a": 1.0, "draw": 0.5, "b": 0.0}
BURN_IN = 0.3  # of the past; ratings mean little at first


def days(matches):
    """Lists of (a, b, a's points, whether a is at home)."""
    points = matches["outcome"].map(POINTS)
    grouped = defaultdict(list)
    for date, *match in zip(
        matches["date"], matches["a"], matches["b"], points, matches["a_home"], strict=True
    ):
        grouped[date].append(match)
    return grouped.values()


def elo_leads(matches, rate):
    """In log-odds; 100 Elo points for playing at home, as is usual in football."""
    rating, leads, advantage = defaultdict(float), [], 100 * np.log(10) / 400
    for day in days(matches):
        leads += [rating[a] - rating[b] for a, b, *_ in day]
        for a, b, points, home in day:
            change = rate * (points - expit(rating[a] - rating[b] + advantage * home))
            rating[a] += change
            rating[b] -= change
    return np.array(leads)


def openskill_leads(matches, tau):
    from openskill.models import PlackettLuce

    model, leads = PlackettLuce(tau=tau), []
    rating = defaultdict(model.rating)
    for day in days(matches):
        for a, b, *_ in day:
            variance = 2 * model.beta**2 + rating[a].sigma ** 2 + rating[b].sigma ** 2
            leads.append((rating[a].mu - rating[b].mu) / variance**0.5)
        for a, b, points, _ in day:
            teams = [[rating[a]], [rating[b]]]
            (rating[a],), (rating[b],) = model.rate(teams, ranks=[1 - points, points])
    return np.array(leads)


RIVALS = {
    "Elo": (elo_leads, (0.1, 0.15, 0.2, 0.3, 0.4, 0.6)),
    "openskill": (openskill_leads, (0.0, 25 / 300, 0.15, 0.25)),
}


def tuned(leads_of, settings, matches, is_past):
    """The best setting on the past, and with it the log loss of each later match."""
    points, home = matches["outcome"].map(POINTS).to_numpy(), matches["a_home"].to_numpy()
    training = is_past & (np.cumsum(is_past) > BURN_IN * is_past.sum())

    def losses(link, leads):
        score, margin = link[0] * leads + link[1] * home, np.exp(link[2])
        win, loss = expit(score - margin), expit(-score - margin)
        return -np.log(np.select([points == 1, points == 0], [win, loss], 1 - win - loss))

    def attempt(setting):
        leads = leads_of(matches, setting)
        best = minimize(lambda link: losses(link, leads)[training].mean(), [1.0, 0.5, -0.5])
        return best.fun, setting, losses(best.x, leads)[~is_past]

    return min(map(attempt, settings), key=lambda found: found[0])[1:]
