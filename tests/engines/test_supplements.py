"""The functions that are supplied to stanli in Stan, against SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from tests.engines.programs import embedded
from workflow.engines import Inputs

COUNT = 4000
# About 50 tests at this level fail by chance once in 200 changes of seed.
LEVEL = 1e-4
SCALE = np.array([[2.0, 0.6], [0.6, 1.0]])
S = "[[2, 0.6], [0.6, 1]]"
CUTS = np.array([-np.inf, -1, 0.5, np.inf])


def simulate(type, call, count=COUNT):
    return embedded(f"generated quantities {{ {type} x = {call}; }}").simulate(
        Inputs({}), count=count, seed=1
    )


def draw(type, call):
    result = simulate(type, call)
    assert not result.failed.any(), result.reasons
    return result.values["x"]


def assert_follows(values, distribution):
    """A Kolmogorov-Smirnov test. Spreading each count over its step makes it exact for counts too."""
    levels = distribution.cdf(values)
    if hasattr(distribution, "pmf"):
        levels -= np.random.default_rng(0).uniform(size=len(values)) * distribution.pmf(values)
    assert stats.kstest(levels, stats.uniform.cdf).pvalue > LEVEL


def categories(cdf):
    return stats.rv_discrete(values=([1, 2, 3], np.diff(cdf(CUTS - 0.3))))


@pytest.mark.parametrize(
    ("call", "distribution"),
    {
        "skew_normal_rng(1, 2, -3)": stats.skewnorm(-3, 1, 2),
        "exp_mod_normal_rng(1, 2, 0.25)": stats.exponnorm(1 / (2 * 0.25), 1, 2),
        "skew_double_exponential_rng(1, 2, 0.2)": stats.laplace_asymmetric(0.5, 1, 2 / (2 * 0.4)),
        "inv_chi_square_rng(5)": stats.invgamma(2.5, scale=0.5),
        "scaled_inv_chi_square_rng(5, 3)": stats.invgamma(2.5, scale=2.5 * 9),
        "frechet_rng(3, 2)": stats.invweibull(3, scale=2),
        "rayleigh_rng(2)": stats.rayleigh(scale=2),
        "loglogistic_rng(2, 3)": stats.fisk(3, scale=2),
        "pareto_rng(2, 3)": stats.pareto(3, scale=2),
        "pareto_type_2_rng(1, 2, 3)": stats.lomax(3, 1, 2),
        "beta_proportion_rng(0.3, 10)": stats.beta(3, 7),
        "von_mises_rng(1, 0.4)": stats.vonmises(0.4, 1),
        "von_mises_rng(1, 5)": stats.vonmises(5, 1),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_continuous_families(call, distribution):
    assert_follows(draw("real", call), distribution)


@pytest.mark.parametrize(
    ("call", "distribution"),
    {
        "neg_binomial_rng(3, 0.5)": stats.nbinom(3, 0.5 / 1.5),
        "beta_neg_binomial_rng(4, 6, 3)": stats.betanbinom(4, 6, 3),
        "yule_simon_rng(2.5)": stats.yulesimon(2.5),
        "hypergeometric_rng(6, 5, 9)": stats.hypergeom(14, 5, 6),
        "discrete_range_rng(-2, 4)": stats.randint(-2, 5),
        "ordered_logistic_rng(0.3, [-1, 0.5]')": categories(stats.logistic.cdf),
        "ordered_probit_rng(0.3, [-1, 0.5]')": categories(stats.norm.cdf),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_discrete_families(call, distribution):
    assert_follows(draw("int", call), distribution)


def test_a_vectorised_call_draws_each_cell_on_its_own():
    values = draw("array[2] real", "pareto_rng([1, 5]', 3)")
    assert_follows(values[:, 0], stats.pareto(3, scale=1))
    assert_follows(values[:, 1], stats.pareto(3, scale=5))
    assert stats.spearmanr(values).pvalue > LEVEL


def test_logistic_regression():
    values = draw("array[2] int", "bernoulli_logit_glm_rng([[1, 2], [0, -1]], [0.5, 0]', [0.2, 0.7]')")
    for column, logit in zip(values.T, [2.1, -0.7], strict=True):
        assert_follows(column, stats.bernoulli(special.expit(logit)))


@pytest.mark.parametrize(
    ("call", "margins"),
    [
        ("multinomial_rng([0.2, 0.5, 0.3]', 9)", [stats.binom(9, p) for p in (0.2, 0.5, 0.3)]),
        ("multinomial_logit_rng(log([2, 5, 3]'), 9)", [stats.binom(9, p) for p in (0.2, 0.5, 0.3)]),
        ("dirichlet_multinomial_rng([1, 2, 3]', 9)", [stats.betabinom(9, a, 6 - a) for a in (1, 2, 3)]),
    ],
)
def test_counts_in_categories(call, margins):
    values = draw("array[3] int", call)
    assert (values.sum(axis=1) == 9).all()
    for column, margin in zip(values.T, margins, strict=True):
        assert_follows(column, margin)


@pytest.mark.parametrize(
    "call",
    [
        f"multi_student_t_rng(4, [1, -1]', {S})",
        f"multi_student_t_cholesky_rng(4, [1, -1]', cholesky_decompose({S}))",
    ],
)
def test_multivariate_t(call):
    centred = draw("vector[2]", call) - [1, -1]
    assert_follows(np.einsum("ni,ij,nj->n", centred, np.linalg.inv(SCALE), centred) / 2, stats.f(2, 4))
    assert_follows(centred[:, 0], stats.t(4, scale=np.sqrt(2)))


@pytest.mark.parametrize(
    "call", ["lkj_corr_rng(4, 1.5)", "multiply_lower_tri_self_transpose(lkj_corr_cholesky_rng(4, 1.5))"]
)
def test_correlations(call):
    values = draw("corr_matrix[4]", call)
    # Every correlation is beta(eta - 1 + K / 2) on (-1, 1): Lewandowski, Kurowicka and Joe (2009).
    for i, j in [(0, 1), (1, 2), (2, 3)]:
        assert_follows(values[:, i, j], stats.beta(2.5, 2.5, -1, 2))


@pytest.mark.parametrize(
    ("call", "reference"),
    [
        (f"wishart_rng(5, {S})", stats.wishart),
        (
            f"multiply_lower_tri_self_transpose(wishart_cholesky_rng(5, cholesky_decompose({S})))",
            stats.wishart,
        ),
        (f"inv_wishart_rng(5, {S})", stats.invwishart),
        (
            f"multiply_lower_tri_self_transpose(inv_wishart_cholesky_rng(5, cholesky_decompose({S})))",
            stats.invwishart,
        ),
    ],
)
def test_covariances(call, reference):
    values, expected = draw("matrix[2, 2]", call), reference.rvs(5, SCALE, COUNT, random_state=0)
    for i, j in [(0, 0), (0, 1), (1, 1)]:
        assert stats.ks_2samp(values[:, i, j], expected[:, i, j]).pvalue > LEVEL


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("log_mix([0.2, 0.8]', {-1.0, -3.0})", special.logsumexp([-1, -3], b=[0.2, 0.8])),
        ("to_int(-2.9)", -2),
        ("to_int(2147483647.0)", 2**31 - 1),
    ],
)
def test_plain_functions(call, expected):
    assert simulate("real", call, 1).values["x"] == pytest.approx([expected], rel=1e-14)


@pytest.mark.parametrize(
    "call",
    [
        "skew_normal_rng(0, -1, 1)",
        "pareto_rng(-1, 1)",
        "von_mises_rng(0, not_a_number())",
        "skew_double_exponential_rng(0, 1, 2)",
        "discrete_range_rng(2, 1)",
        "hypergeometric_rng(9, 1, 1)",
        "ordered_logistic_rng(0, [1, 0]')",
        "to_int(1e10)",
        "to_int(2147483647.5)",
    ],
)
def test_invalid_arguments_throw_at_the_users_line(call):
    result = simulate("real", call, 2)
    assert result.failed.all()
    assert result.reasons[0].endswith("(<code>, line 1)")
