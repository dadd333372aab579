"""Prior draws against the program's own density, and against SciPy where the law has a closed form."""

import warnings
from functools import cache

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.derive.cases import cases_in, load
from tests.derive.oracle import checks
from tests.derive.running import compiled, group, run_text
from tests.derive.verdict import assert_from_the_prior

DRAWS = 1000
# Few enough of the sampler's 2,000 draws to be nearly independent.
MCMC_DRAWS = 400


def method_of(case):
    return case.setting("drawn by", "forward")


@cache
def drawn(name):
    case = load(f"priors/{name}")
    model = compiled(case.code)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", wf.WorkflowWarning)
        prior = wf.prior_predictive(
            model,
            case.data,
            draws=DRAWS if method_of(case) == "forward" else MCMC_DRAWS,
            seed=1,
            progress=False,
        )
    said = [str(each.message) for each in caught if each.category is wf.WorkflowWarning]
    assert ["so MCMC drew" in each for each in said] == [True] * (method_of(case) == "mcmc"), said
    return model, group(prior, "prior")


@pytest.mark.parametrize(
    "case",
    [each for each in cases_in("priors/*.stan") if "unit_vector" not in each.name],
    ids=lambda case: case.name,
)
def test_draws_follow_the_program(case):
    model, draws = drawn(case.name.partition("/")[2])
    assert_from_the_prior(case, draws, "the steps' draws")
    if method_of(case) == "forward":
        assert_from_the_prior(
            case, run_text(wf.stan_code(model, "prior"), case.data, {}, DRAWS), "the printed program's draws"
        )


@pytest.mark.parametrize("case", cases_in("improper/*.stan"), ids=lambda case: case.name)
def test_an_improper_prior_is_refused(case):
    _, words = case.refusal("prior draws")
    with pytest.raises(wf.DerivationError, match="improper") as refused:
        wf.prior_predictive(compiled(case.code), case.data, draws=100, seed=1, progress=False)
    assert words in str(refused.value)


def correlation(eta, size):
    """The margin of an LKJ matrix."""
    return stats.beta(eta - 1 + size / 2, eta - 1 + size / 2, -1, 2)


def cut_normal(mean, sd, lower, upper=np.inf):
    return stats.truncnorm((lower - np.array(mean)) / sd, (upper - np.array(mean)) / sd, mean, sd)


def by_quadrature(weight, lower, upper):
    edges = np.linspace(lower, upper, 2001)
    return stats.rv_histogram((weight((edges[1:] + edges[:-1]) / 2), edges), density=True)()


NORMAL = stats.norm()
# A program, a function of its draws by name, and the law of that.
MARGINS = [
    ("half_normal", lambda m: m, stats.halfnorm()),
    ("bound_off_centre", lambda m: m, cut_normal([1, -1, 3], [1, 2, 0.5], 0)),
    (
        "bound_far_out",
        lambda high, low, narrow: np.c_[high, -low, narrow],
        cut_normal(0, 1, [10, 30, 8], [np.inf, np.inf, 8.1]),
    ),
    ("bound_under_a_scale_hyperprior", lambda k, **_: k, by_quadrature(lambda k: NORMAL.cdf(-1 / k), 0.2, 5)),
    (
        "bound_under_a_location_hyperprior",
        lambda a, **_: a,
        by_quadrature(lambda a: NORMAL.pdf(a) * NORMAL.cdf(a) ** 2, -6, 6),
    ),
    ("truncated_vector_under_a_hyperprior", lambda a, **_: a, NORMAL),
    ("implicit_uniform", lambda m, **_: m, stats.uniform(0, 5)),
    ("flat_on_a_triangle", lambda first, **_: first, stats.beta(1, 2)),
    ("uniform_given_the_other", lambda first, **_: first, stats.uniform()),
    ("bare_simplex", lambda shares, **_: shares[:, 3], stats.beta(1, 3)),
    ("bare_correlations", lambda whole, **_: whole[:, 2, 1], correlation(1, 3)),
    ("lkj", lambda factor, whole: np.c_[factor[:, 2, 0], whole[:, 2, 1]], correlation(np.array([2, 3]), 3)),
    ("unit_vector", lambda direction: direction[:, 2], stats.uniform(-1, 2)),
    ("ordered_identical", lambda m, **_: NORMAL.cdf(m[:, 0] / 2), stats.beta(1, 3)),
    ("sum_to_zero", lambda m: m[:, 3], stats.norm(0, 2 * (3 / 4) ** 0.5)),
    ("sum_to_zero_under_a_hyperprior", lambda scale, **_: scale, stats.loguniform(0.3, 3)),
    ("affine_variate", lambda r: r, stats.beta(2, 5, -1, 2)),
    ("nonlinear_without_jacobian", lambda m: np.log(m), stats.norm(0.25, 0.5)),
    ("random_walk_sliced", lambda m: m[:, 1:] - 0.8 * m[:, :-1], stats.norm(0, 0.5)),
    ("two_statements_on_one", lambda m: m, stats.norm(1, 0.5**0.5)),
    ("any_order", lambda low, **_: low[:, 1], stats.norm(1, 6**0.5)),
    ("soft_sum_to_zero", lambda m: m.sum(axis=1), NORMAL),
]


@pytest.mark.parametrize(("name", "margin", "law"), MARGINS, ids=[each[0] for each in MARGINS])
def test_margins_are_the_known_ones(name, margin, law):
    checks.assert_follows(margin(**drawn(name)[1]), law)
