"""Calls of the probability functions, with typical, extreme and invalid arguments."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from workflow.evaluator.distributions import (
    DISTRIBUTION_FUNCTION_NAMES,
    resolve_distribution,
    resolve_hmm_function,
)
from workflow.evaluator.errors import RejectionError
from workflow.language.nodes import Type

TYPES = {
    "int": Type("int"),
    "real": Type("real"),
    "ints": Type("int", 1),
    "vector": Type("vector"),
    "row_vector": Type("row_vector"),
    "matrix": Type("matrix"),
    "vectors": Type("vector", 1),
}

# Typical arguments, from the variate on. They remain valid when the reals change by 10%.
UNIVARIATE = {
    "std_normal": (0.4,),
    "normal": (0.4, -0.3, 1.3),
    "student_t": (0.4, 3.5, -0.3, 1.3),
    "cauchy": (0.4, -0.3, 1.3),
    "double_exponential": (0.4, -0.3, 1.3),
    "skew_double_exponential": (0.4, -0.3, 1.3, 0.3),
    "logistic": (0.4, -0.3, 1.3),
    "gumbel": (0.4, -0.3, 1.3),
    "skew_normal": (0.4, -0.3, 1.3, 1.7),
    "exp_mod_normal": (0.4, -0.3, 1.3, 0.7),
    "lognormal": (1.4, -0.3, 1.3),
    "chi_square": (1.4, 3.5),
    "inv_chi_square": (0.4, 3.5),
    "scaled_inv_chi_square": (1.4, 3.5, 1.3),
    "exponential": (1.4, 0.6),
    "gamma": (1.4, 2.6, 1.3),
    "inv_gamma": (1.4, 2.6, 1.3),
    "weibull": (1.4, 2.6, 1.2),
    "frechet": (1.4, 2.6, 1.2),
    "rayleigh": (1.4, 0.8),
    "loglogistic": (1.4, 2.6, 1.3),
    "pareto": (1.4, 0.6, 2.3),
    "pareto_type_2": (1.4, 0.6, 1.3, 2.3),
    "beta": (0.4, 2.6, 1.3),
    "beta_proportion": (0.4, 0.3, 5.5),
    "uniform": (0.4, -0.3, 1.3),
    "von_mises": (0.4, -0.3, 1.3),
    "wiener": (1.4, 1.6, 0.3, 0.4, 0.7),
    "bernoulli": (0, 0.3),
    "bernoulli_logit": (1, 0.3),
    "binomial": (3, 8, 0.3),
    "binomial_logit": (3, 8, 0.3),
    "beta_binomial": (3, 8, 2.6, 1.3),
    "hypergeometric": (3, 8, 7, 9),
    "discrete_range": (3, -1, 8),
    "poisson": (3, 2.6),
    "poisson_log": (3, 0.6),
    "neg_binomial": (3, 2.6, 1.3),
    "neg_binomial_2": (3, 2.6, 1.3),
    "neg_binomial_2_log": (3, 0.6, 1.3),
    "beta_neg_binomial": (3, 2.6, 3.3, 1.7),
    "yule_simon": (3, 1.3),
}

_RANDOM = np.random.default_rng(0)
_X = _RANDOM.normal(size=(3, 2))
_ROWS = _RANDOM.normal(size=(2, 3))
_SIMPLEX = [0.2, 0.5, 0.3]
_COVARIANCE = np.array([[2.0, 0.5, -0.3], [0.5, 1.4, 0.2], [-0.3, 0.2, 0.9]])
_CORRELATION = np.array([[1.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 1.0]])
_SCALE = _CORRELATION * 1.7
_FACTOR, _CORRELATION_FACTOR, _SCALE_FACTOR = np.linalg.cholesky([_COVARIANCE, _CORRELATION, _SCALE])

# The overloads of each argument, by kind.
_CATEGORY = {"ints": [2, 1, 3], "int": 2}
_COUNTS = {"ints": [2, 0, 5]}
_COUNT = {**_COUNTS, "int": 3}
_DESIGN = {"matrix": _X, "row_vector": _X[0]}
_INTERCEPT = {"real": 0.3, "vector": [0.3, -0.2, 0.6]}
_SLOPES = {"vector": [0.7, -0.4]}
_VECTOR = {"vector": [0.3, -0.2, 0.6]}
_POSITIVE = {"vector": [1.3, 0.7, 2.6]}
_CUTS = {"vector": [-0.6, 0.8]}
_CUT_ARRAY = {**_CUTS, "vectors": [[-0.6, 0.8], [0.1, 0.4], [-2.0, 1.5]]}
_EVENTS = {"vector": [0.5, 1.2, -0.8], "vectors": _ROWS}
_MEANS = {**_VECTOR, "vectors": _ROWS[::-1] / 2}
_NU = {"real": 4.5}
_HMM = ({"matrix": -np.abs(_X.T)}, {"matrix": [[0.7, 0.3], [0.4, 0.6]]}, {"vector": [0.2, 0.8]})

STRUCTURED = {
    "normal_id_glm_lpdf": (
        {"vector": [0.5, 1.2, -0.8], "real": 0.5},
        _DESIGN,
        _INTERCEPT,
        _SLOPES,
        {"real": 1.3, **_POSITIVE},
    ),
    "bernoulli_logit_glm_lpmf": ({"ints": [1, 0, 1], "int": 1}, _DESIGN, _INTERCEPT, _SLOPES),
    "binomial_logit_glm_lpmf": (_COUNT, {"ints": [4, 6, 5], "int": 7}, _DESIGN, _INTERCEPT, _SLOPES),
    "poisson_log_glm_lpmf": (_COUNT, _DESIGN, _INTERCEPT, _SLOPES),
    "neg_binomial_2_log_glm_lpmf": (_COUNT, _DESIGN, _INTERCEPT, _SLOPES, {"real": 1.3}),
    "categorical_logit_glm_lpmf": (_CATEGORY, _DESIGN, _VECTOR, {"matrix": _ROWS}),
    "ordered_logistic_glm_lpmf": (_CATEGORY, _DESIGN, _SLOPES, _CUTS),
    "categorical_lpmf": (_CATEGORY, {"vector": _SIMPLEX}),
    "categorical_logit_lpmf": (_CATEGORY, _VECTOR),
    "ordered_logistic_lpmf": (_CATEGORY, {**_VECTOR, "real": 0.3}, _CUT_ARRAY),
    "ordered_probit_lpmf": (_CATEGORY, {**_VECTOR, "real": 0.3}, _CUT_ARRAY),
    "multinomial_lpmf": (_COUNTS, {"vector": _SIMPLEX}),
    "multinomial_logit_lpmf": (_COUNTS, _VECTOR),
    "dirichlet_multinomial_lpmf": (_COUNTS, _POSITIVE),
    "dirichlet_lpdf": (
        {"vector": _SIMPLEX, "vectors": [_SIMPLEX, [0.1, 0.1, 0.8]]},
        {**_POSITIVE, "vectors": np.exp(_ROWS)},
    ),
    "multi_normal_lpdf": (_EVENTS, _MEANS, {"matrix": _COVARIANCE}),
    "multi_normal_prec_lpdf": (_EVENTS, _MEANS, {"matrix": _COVARIANCE}),
    "multi_normal_cholesky_lpdf": (_EVENTS, _MEANS, {"matrix": _FACTOR}),
    "multi_student_t_lpdf": (_EVENTS, _NU, _MEANS, {"matrix": _COVARIANCE}),
    "multi_student_t_cholesky_lpdf": (_EVENTS, _NU, _MEANS, {"matrix": _FACTOR}),
    "multi_gp_lpdf": ({"matrix": _ROWS}, {"matrix": _COVARIANCE}, {"vector": [1.3, 0.6]}),
    "multi_gp_cholesky_lpdf": ({"matrix": _ROWS}, {"matrix": _FACTOR}, {"vector": [1.3, 0.6]}),
    "gaussian_dlm_obs_lpdf": (
        {"matrix": _ROWS},
        {"matrix": _X},
        {"matrix": _FACTOR / 2},
        {"matrix": _SCALE[:2, :2], "vector": [1.3, 0.6]},
        {"matrix": _COVARIANCE},
        _VECTOR,
        {"matrix": _SCALE},
    ),
    "wishart_lpdf": ({"matrix": _COVARIANCE}, _NU, {"matrix": _SCALE}),
    "inv_wishart_lpdf": ({"matrix": _COVARIANCE}, _NU, {"matrix": _SCALE}),
    "wishart_cholesky_lpdf": ({"matrix": _FACTOR}, _NU, {"matrix": _SCALE_FACTOR}),
    "inv_wishart_cholesky_lpdf": ({"matrix": _FACTOR}, _NU, {"matrix": _SCALE_FACTOR}),
    "lkj_corr_lpdf": ({"matrix": _CORRELATION}, {"real": 2.3}),
    "lkj_corr_cholesky_lpdf": ({"matrix": _CORRELATION_FACTOR}, {"real": 2.3}),
    "lkj_cov_lpdf": ({"matrix": _COVARIANCE}, _VECTOR, _POSITIVE, {"real": 2.3}),
    "hmm_marginal": _HMM,
    "hmm_hidden_state_prob": _HMM,
}

_REAL_SWEEP = (np.nan, -np.inf, -700, -45, -9, -1, 0, 1e-6, 0.02, 0.98, 1, 2, 9, 25, 49.5, 60, 700, np.inf)
_INT_SWEEP = (-2, 0, 1, 2, 4, 8, 9, 60, 700)


@dataclass(frozen=True)
class Signature:
    name: str
    kinds: tuple[str, ...]

    @property
    def family(self):
        return self.name.rpartition("_")[0]

    @property
    def suffix(self):
        return self.name.rpartition("_")[2]

    def resolve(self, is_autodiff=None):
        types = [TYPES[kind] for kind in self.kinds]
        function = resolve_hmm_function(self.name)
        return function or resolve_distribution(self.family, self.suffix, types, is_autodiff)


def convert_arguments(kinds, values):
    return tuple(
        np.array(value, dtype=np.int64 if kind.startswith("int") else np.float64)
        for kind, value in zip(kinds, values, strict=True)
    )


def evaluate_lane(function, arguments):
    """Return the result for one lane, or None if the arguments are rejected."""
    try:
        with np.errstate(all="ignore"):
            return function(*(argument[None] for argument in arguments))[0]
    except RejectionError:
        return None


def _is_stan_signature(name, kinds):
    """Stan lacks some combinations of the overloads."""
    if name == "hypergeometric_lpmf":
        return "ints" not in kinds
    if name == "binomial_logit_glm_lpmf" and kinds[:2] != ("ints", "ints"):
        return kinds[2] == "matrix" and (kinds[3] == "real" or kinds[0] == kinds[1])
    if name.startswith(("ordered_logistic_lpmf", "ordered_probit")):
        if kinds[0] == "int":
            return kinds[1:] == ("real", "vector")
        return kinds[1] == "vector" or "probit" in name
    if "glm" in name and not name.startswith(("categorical", "ordered")):
        return kinds[0] in ("ints", "vector") or "row_vector" not in kinds
    return True


def _build_univariate_overloads(values):
    """Return the arguments as scalars, and as containers. Each further mixture would be slow to compile."""
    scalars = [("int" if isinstance(value, int) else "real", value) for value in values]
    containers = [
        ("ints", [value, value + 1 if value != 1 else 0, value])
        if kind == "int"
        else ("vector", value * np.roll([1, 0.9, 1.1], index))
        for index, (kind, value) in enumerate(scalars)
    ]
    return scalars, containers


@cache
def build_typical_calls():
    """Return valid arguments for each signature. The first signature of a function is its simplest."""
    calls = []
    for family, values in UNIVARIATE.items():
        for suffix in ("lpdf", "lpmf", "lcdf", "lccdf"):
            if (name := f"{family}_{suffix}") in DISTRIBUTION_FUNCTION_NAMES:
                calls += [(name, overloads) for overloads in _build_univariate_overloads(values)]
    for extra in ((0.6,), (0.6, 1e-4), (0.6, 0.2, 0.15), (0.6, 0.2, 0.15, 1e-4)):
        calls.append(("wiener_lpdf", [("real", value) for value in UNIVARIATE["wiener"] + extra]))
    for name, arguments in STRUCTURED.items():
        calls += [(name, overloads) for overloads in product(*(argument.items() for argument in arguments))]
    typical = {}
    for name, overloads in calls:
        kinds, values = zip(*overloads, strict=True)
        if _is_stan_signature(name, kinds):
            typical[Signature(name, kinds)] = convert_arguments(kinds, values)
    return typical


def replace_argument(arguments, index, value):
    return (*arguments[:index], value, *arguments[index + 1 :])


def sweep_argument(argument):
    """Yield copies of `argument` with one element replaced by extreme and invalid values."""
    indices = [(0, 0), (1, 0)] if argument.ndim == 2 else [(1,) * argument.ndim]
    for index, value in product(indices, _INT_SWEEP if argument.dtype == np.int64 else _REAL_SWEEP):
        variant = argument.copy()
        variant[index] = value
        yield variant
