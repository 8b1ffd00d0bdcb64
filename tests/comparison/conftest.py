import warnings

import pytest

import bayesrank as br


@pytest.fixture(scope="session")
def sampled():
    def fit(model, data, **options):
        with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
            return model.fit(data, **{"seed": 1, "chains": 2, "progress": False} | options)

    return fit


@pytest.fixture(scope="session")
def league():
    """Few players and many games, so that no contest has a high Pareto k."""
    return br.simulate.racing(players=8, contests=60, matchmaking="random", effects=(1, 0), seed=1)[
        0
    ]


@pytest.fixture(scope="session")
def posterior(sampled, league):
    return sampled(br.BradleyTerry("x1 + x2"), league)


@pytest.fixture(scope="session")
def thurstone(sampled, league):
    return sampled(br.Thurstone("x1 + x2"), league)


@pytest.fixture(scope="session")
def conditional(league):
    return br.ConditionalPairwise("x1 + x2").fit(league, method="mle")


@pytest.fixture(scope="session")
def jury():
    return br.simulate.referees(referees=80, rankings_per_referee=3, semi=20, reversed=8, seed=1)[0]


@pytest.fixture(scope="session")
def mixture(sampled, jury):
    return sampled(br.PlackettLuceMixture(), jury)


@pytest.fixture(scope="session")
def trusting(sampled, jury):
    return sampled(br.BradleyTerry(personal=False, fading=False), jury)


@pytest.fixture(scope="session")
def misled(sampled):
    """A plain fit of a panel in which two referees in five are careless."""
    data, _ = br.simulate.referees(referees=1500, semi=400, reversed=200, strength_sd=4, seed=1)
    return sampled(br.BradleyTerry(personal=False, fading=False), data)
