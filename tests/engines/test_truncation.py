"""`T[,]` on the embedded engine, for each mix of scalars and containers, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from tests.engines.programs import embedded
from workflow.engines import Inputs

DATA = {"y": np.array([0.5, 1.5, 2.0]), "k": np.array([1, 3, 2])}
POINTS = np.array([0.1, 0.3, 0.4])
HEAD = "data { vector[3] y; array[3] int k; } parameters { real p; }"
PLACES = {
    "model": "{head} model {{ {statement} }}",
    "branch": "{head} model {{ if (p > 0) {statement} }}",
    "function": "functions {{ void add_lp(real p, vector y, array[] int k) {{ {statement} }} }}"
    "{head} transformed parameters {{ add_lp(p, y, k); }}",
}
VARIATES = {
    "y": lambda p: DATA["y"],
    "to_array_1d(y)": lambda p: DATA["y"],
    "y' + p": lambda p: DATA["y"] + p,
    "1 + p": lambda p: 1 + p,
    "k": lambda p: DATA["k"],
}
MEANS = {"2 * p": lambda p: 2 * p, "p * y": lambda p: p * DATA["y"]}
BOUNDS = {
    "p, ": lambda p: (p, np.inf),
    ", 3 + p": lambda p: (-np.inf, 3 + p),
    "0, 4": lambda p: (0, 4),
}


def log_density(statement, place, points=POINTS):
    program = embedded(PLACES[place].format(head=HEAD, statement=statement))
    return program.log_density(Inputs(DATA), {"p": points})


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("variate", VARIATES)
def test_a_truncated_density_keeps_its_normaliser(variate, place):
    for mean in MEANS:
        for bounds in BOUNDS:
            expected = []
            for p in POINTS:
                centre, (lower, upper) = MEANS[mean](p), BOUNDS[bounds](p)
                law = stats.truncnorm(lower - centre, upper - centre, centre)
                expected.append(law.logpdf(VARIATES[variate](p)).sum())
            found = log_density(f"{variate} ~ normal({mean}, 1) T[{bounds}];", place)
            # `~` drops constants.
            assert np.diff(found) == pytest.approx(np.diff(expected), abs=1e-10), (mean, bounds)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("bounds", "support"), [("1, ", (1, 99)), (", 3", (0, 3)), ("1, 4", (1, 4))])
def test_a_truncated_mass_includes_both_bounds(bounds, support, place):
    counts = np.arange(support[0], support[1] + 1)[:, None]
    for mean in MEANS:
        laws = [stats.poisson(MEANS[mean](p)) for p in POINTS]
        expected = [np.sum(law.logpmf(DATA["k"]) - np.log(law.pmf(counts).sum(axis=0))) for law in laws]
        found = log_density(f"k ~ poisson({mean}) T[{bounds}];", place)
        assert np.diff(found) == pytest.approx(np.diff(expected), abs=1e-10), mean


def test_one_cell_beyond_a_bound_is_impossible():
    found = log_density("y ~ normal(0, 1) T[p, p + 2];", "model", np.array([-0.1, 0.1, 0.6]))
    assert np.isneginf(found).tolist() == [True, False, True]
