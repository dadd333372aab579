"""log_lik and replicates of every family that SciPy has, whole and truncated."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from tests.derive.oracle import checks, families
from tests.derive.running import AtPoint, compiled

# Each argument has a value for each of two observations.
ARGUMENTS = {
    "std_normal": [],
    "normal": [[-1, 2], [0.5, 3]],
    "student_t": [[3, 7.5], [-1, 2], [0.5, 3]],
    "cauchy": [[-1, 2], [0.5, 3]],
    "double_exponential": [[-1, 2], [0.5, 3]],
    "logistic": [[-1, 2], [0.5, 3]],
    "gumbel": [[-1, 2], [0.5, 3]],
    "skew_normal": [[-1, 2], [0.5, 3], [2, -1.5]],
    "exp_mod_normal": [[-1, 2], [0.5, 3], [2, 0.4]],
    "skew_double_exponential": [[-1, 2], [0.5, 3], [0.2, 0.7]],
    "lognormal": [[-1, 0.5], [0.5, 1.5]],
    "chi_square": [[1.5, 6]],
    "inv_chi_square": [[1.5, 6]],
    "scaled_inv_chi_square": [[1.5, 6], [0.5, 2]],
    "exponential": [[0.5, 3]],
    "gamma": [[0.6, 4], [0.5, 3]],
    "inv_gamma": [[1.6, 4], [0.5, 3]],
    "weibull": [[0.6, 4], [0.5, 3]],
    "frechet": [[1.6, 4], [0.5, 3]],
    "rayleigh": [[0.5, 3]],
    "loglogistic": [[0.5, 3], [1.6, 4]],
    "pareto": [[0.5, 3], [1.6, 4]],
    "pareto_type_2": [[0.3, 2], [0.5, 3], [1.6, 4]],
    "beta": [[0.6, 4], [2, 3]],
    "beta_proportion": [[0.3, 0.6], [2, 9]],
    "uniform": [[-1, 2], [0.5, 6]],
    "von_mises": [[-1, 2], [0.5, 3]],
    "bernoulli": [[0.3, 0.6]],
    "bernoulli_logit": [[-1, 0.5]],
    "binomial": [[9, 30], [0.3, 0.6]],
    "binomial_logit": [[9, 30], [-1, 0.5]],
    "beta_binomial": [[9, 30], [0.6, 4], [2, 3]],
    "hypergeometric": [[5, 12], [7, 20], [9, 15]],
    "poisson": [[2.5, 30]],
    "poisson_log": [[1, 3.5]],
    "neg_binomial": [[1.6, 9], [0.5, 1.2]],
    "neg_binomial_2": [[2.5, 30], [0.8, 6]],
    "neg_binomial_2_log": [[1, 3.5], [0.8, 6]],
    "beta_neg_binomial": [[3, 6], [4, 7.5], [2, 9]],
    "yule_simon": [[1.6, 2.5]],
    "discrete_range": [[-2, 3], [4, 20]],
}
INT_ARGUMENTS = {
    "binomial": 1,
    "binomial_logit": 1,
    "beta_binomial": 1,
    "hypergeometric": 3,
    "discrete_range": 2,
}
NO_TRUNCATION = {"std_normal", "loglogistic", "von_mises", "hypergeometric", "bernoulli", "bernoulli_logit"}
NO_TRUNCATION |= {"binomial_logit", "poisson_log", "neg_binomial_2_log", "discrete_range"}
# Their support ends first, or Stan takes minutes over their cdfs there.
NO_FAR_TAIL = {"uniform", "beta", "beta_proportion", "beta_binomial", "beta_neg_binomial", "yule_simon"}
# The probability above the lower bound, and that above the upper one.
WINDOWS = {"middle": (0.7, 0.2), "above": (0.3, None), "below": (None, 0.6), "far_above": (1e-9, None)}


@dataclass(frozen=True)
class Example:
    """One outcome of two values. `window` names its truncation."""

    family: str
    window: str | None = None

    @property
    def name(self):
        return f"{self.family}_{self.window or 'whole'}"

    @property
    def arguments(self):
        return [np.array(each) for each in ARGUMENTS[self.family]]

    @property
    def law(self):
        return families.frozen(self.family, *self.arguments)

    @property
    def discrete(self):
        return families.is_discrete(self.law.dist)

    @property
    def bounds(self):
        tails = WINDOWS.get(self.window, (None, None))
        return [tail and self.quantile_above(tail) for tail in tails]

    def quantile_above(self, tail):
        return np.broadcast_to(self.law.isf(tail), 2).astype(int if self.discrete else float)

    @property
    def observed(self):
        lower, upper = WINDOWS.get(self.window, (None, None))
        return self.quantile_above(0.6 * (lower or 1) + 0.4 * (upper or 0))

    def tails(self):
        lower, upper = self.bounds
        return 1 if lower is None else self.law.sf(
            lower - self.discrete
        ), 0 if upper is None else self.law.sf(upper)

    def data(self):
        values = {f"{self.name}_{n}": each for n, each in enumerate(self.arguments)}
        values |= {
            f"{self.name}_{end}": each
            for end, each in zip("LU", self.bounds, strict=True)
            if each is not None
        }
        return {self.name: self.observed, **values}

    def declarations(self):
        ints = {f"{self.name}_{n}" for n in range(INT_ARGUMENTS.get(self.family, 0))}
        ints |= {self.name, f"{self.name}_L", f"{self.name}_U"} if self.discrete else set()
        return "".join(f"array[2] {'int' if name in ints else 'real'} {name};" for name in self.data())

    def statement(self):
        """The parameter `one` makes it a likelihood: it multiplies each real argument."""
        count, ints = len(self.arguments), INT_ARGUMENTS.get(self.family, 0)
        args = ", ".join(f"{self.name}_{n}[i]" + " * one" * (n >= ints) for n in range(count))
        ends = (f"{self.name}_{end}[i]" * (f"{self.name}_{end}" in self.data()) for end in "LU")
        truncation = f" T[{', '.join(ends)}]" if self.window else ""
        return f"for (i in 1:2) {self.name}[i] ~ {self.family}({args}){truncation};"

    def check(self, log_lik, replicates):
        law, (above_lower, above_upper) = self.law, self.tails()
        density = law.logpmf(self.observed) if self.discrete else law.logpdf(self.observed)
        checks.assert_close(log_lik, density - np.log(above_lower - above_upper), "log_lik", 1e-6)
        if self.family == "von_mises":
            replicates = (replicates - self.arguments[0] + np.pi) % (2 * np.pi) + self.arguments[0] - np.pi
        above = law.sf(replicates)
        if self.discrete:
            above = np.random.default_rng(0).uniform(above, law.sf(replicates - 1))
        checks.assert_uniform((above - above_upper) / (above_lower - above_upper), "replicates")


def program_of(examples):
    data = "\n".join(each.declarations() for each in examples)
    model = "\n".join(each.statement() for each in examples)
    return f"data {{\n{data}\n}}\nparameters {{ real<lower=0.9, upper=1.1> one; }}\nmodel {{\n{model}\n}}"


def derived_for(examples, engine="embedded"):
    model = compiled(program_of(examples), engine, observed=[each.name for each in examples])
    derived = AtPoint(
        model, {name: value for each in examples for name, value in each.data().items()}, {"one": 1}
    )
    return derived.log_densities()[0], derived.replicates()


EXAMPLES = [Example(family) for family in ARGUMENTS]
EXAMPLES += [
    Example(family, window)
    for family in ARGUMENTS
    if family not in NO_TRUNCATION
    for window in WINDOWS
    if not (window == "far_above" and family in NO_FAR_TAIL)
]


@pytest.mark.parametrize("family", ARGUMENTS)
def test_scalar_families(family):
    examples = [each for each in EXAMPLES if each.family == family]
    log_lik, replicates = derived_for(examples)
    for each in examples:
        each.check(log_lik[each.name], replicates[each.name])


@pytest.mark.cmdstan
def test_scalar_families_on_cmdstan(subtests):
    """Its generators are its own. One compile holds each family, and the truncations of a few."""
    truncated = ("normal", "student_t", "gamma", "poisson", "binomial")
    examples = [each for each in EXAMPLES if not each.window or each.family in truncated]
    examples.append(Example("discrete_range", "middle"))
    log_lik, replicates = derived_for(examples, "cmdstan")
    for each in examples:
        with subtests.test(each.name):
            each.check(log_lik[each.name], replicates[each.name])


S = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 0.5]])
MU, ALPHA, DIRECTION = np.array([1, -2, 0.5]), np.array([0.5, 2, 1.5]), np.array([1, -1, 2])
SPREAD = DIRECTION @ S @ DIRECTION
POINTS, COUNTS = ("vector[3]", [[0.2, 0.3, 0.5], [0.7, 0.1, 0.2]]), ("int", [[1, 4, 2], [0, 3, 9]])
MATRICES = "matrix[3, 3]", [S + 1, 2 * S]
ALONG = lambda y: y @ DIRECTION, stats.norm(MU @ DIRECTION, SPREAD**0.5)
ALONG_T = ALONG[0], stats.t(4, MU @ DIRECTION, SPREAD**0.5)
FIRST_COUNT = lambda y: y[..., 0], stats.binom([7, 12], 1 / 8)
# The arguments in Stan and in NumPy, the outcome, and a margin of the replicates with its law.
VECTOR_FAMILIES = {
    "multi_normal": ("mu * one, S", (MU, S), POINTS, ALONG),
    "multi_normal_cholesky": ("mu * one, cholesky_decompose(S)", (MU, np.linalg.cholesky(S)), POINTS, ALONG),
    "multi_normal_prec": ("mu * one, inverse_spd(S)", (MU, np.linalg.inv(S)), POINTS, ALONG),
    "multi_student_t": ("4, mu * one, S", (4, MU, S), POINTS, ALONG_T),
    "multi_student_t_cholesky": (
        "4, mu * one, cholesky_decompose(S)",
        (4, MU, np.linalg.cholesky(S)),
        POINTS,
        ALONG_T,
    ),
    "dirichlet": ("alpha * one", (ALPHA,), POINTS, (lambda y: y[..., 1], stats.beta(2, 2))),
    "multinomial": ("softmax(one * log(alpha))", (ALPHA / 4,), COUNTS, FIRST_COUNT),
    "multinomial_logit": ("one * log(alpha)", (np.log(ALPHA),), COUNTS, FIRST_COUNT),
    "dirichlet_multinomial": (
        "alpha * one",
        (ALPHA,),
        COUNTS,
        (FIRST_COUNT[0], stats.betabinom([7, 12], 0.5, 3.5)),
    ),
    "wishart": (
        "6, S * one",
        (6, S),
        MATRICES,
        (lambda y: y @ DIRECTION @ DIRECTION, stats.chi2(6, 0, SPREAD)),
    ),
    "inv_wishart": ("6, S * one", (6, S), MATRICES, (lambda y: y[..., 0, 0], stats.invgamma(2, 0, 1))),
}


@pytest.mark.parametrize("family", VECTOR_FAMILIES)
def test_vector_and_matrix_families(family):
    written, arguments, (kind, observed), (margin, law) = VECTOR_FAMILIES[family]
    code = f"""
        data {{ vector[3] mu; vector[3] alpha; matrix[3, 3] S;
               array[{"2, 3" if kind == "int" else 2}] {kind} y; }}
        parameters {{ real one; }}
        model {{ for (i in 1:2) y[i] ~ {family}({written}); }}"""
    derived = AtPoint(compiled(code), {"mu": MU, "alpha": ALPHA, "S": S, "y": observed}, {"one": 1})
    expected = [families.MULTIVARIATE[family](event, *arguments) for event in observed]
    checks.assert_close(derived.log_densities()[0]["y"], expected, "log_lik")
    checks.assert_follows(margin(derived.replicates()["y"]), law)
