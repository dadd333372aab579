"""Conjugate cases of one program, with their answers in closed form."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy import special, stats

import workflow as wf

ONE_POINT = {"y": [1.0], "counts": [], "has_rate": 0, "prior_sd": 1.0}
ONE_POINT_POSTERIOR = {"mu": stats.norm(0.5, np.sqrt(0.5))}

Y, COUNTS = np.array([3.1, 4.2, 2.6, 3.9, 3.3]), np.array([4, 7, 5, 6])
BOTH = {"y": Y, "counts": COUNTS, "has_rate": 1, "prior_sd": 30.0}
PRECISION, SHAPE, RATE = len(Y) + 1 / 30**2, 2 + COUNTS.sum(), 1 + len(COUNTS)
POSTERIOR = {
    "mu": stats.norm(Y.sum() / PRECISION, PRECISION**-0.5),
    "rate": stats.gamma(SHAPE, scale=1 / RATE),
}
LOG_EVIDENCE = (
    stats.multivariate_normal(np.zeros(len(Y)), np.eye(len(Y)) + 30**2).logpdf(Y)
    + special.gammaln(SHAPE)
    - SHAPE * np.log(RATE)
    - special.gammaln(COUNTS + 1).sum()
)


@cache
def cases(engine):
    return wf.compile_model(Path(__file__).with_name("cases.stan"), engine=engine)


def embedded(code):
    return wf.compile_model(code=code, engine="embedded")


def assert_moments(fit, posterior, tolerance):
    """Means and standard deviations, to within `tolerance` standard deviations."""
    for name, exact in posterior.items():
        draws = fit.posterior[name].values
        assert abs(draws.mean() - exact.mean()) < tolerance * exact.std(), name
        assert abs(draws.std() - exact.std()) < tolerance * exact.std(), name
