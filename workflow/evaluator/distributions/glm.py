"""Generalized linear models. Their checks and dropped terms differ from those of the plain families."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy import exp, inf, log

from workflow.evaluator.distributions.calls import Call
from workflow.evaluator.distributions.categorical import (
    check_categories,
    log_logistic_interval,
    log_softmax,
    select_cutpoints,
    take_columns,
)
from workflow.evaluator.distributions.continuous import CONTINUOUS_DENSITIES
from workflow.evaluator.distributions.discrete import DISCRETE_MASSES
from workflow.evaluator.distributions.domains import FINITE, NONNEGATIVE, NOT_NAN, POSITIVE_FINITE, UNIT
from workflow.evaluator.distributions.elementwise import Checks, Formula
from workflow.evaluator.distributions.numerics import log_rising_factorial
from workflow.evaluator.special import log1p_exp, log_gamma
from workflow.evaluator.values import Array, flatten_elements

_BINOMIAL = DISCRETE_MASSES["binomial_logit"]
_NEG_BINOMIAL = Formula(
    dict(n=NONNEGATIVE, eta=FINITE, phi=POSITIVE_FINITE),
    lambda n: -log_gamma(n + 1),
    lambda n, phi: log_rising_factorial(phi, n),
    lambda n, eta: n * eta,
    lambda n, eta, phi: -(n + phi) * log1p_exp(eta - log(phi)) - n * log(phi),
    checks=Checks.IF_NONEMPTY,
)
# Stan Math adds phi * log(phi) in one term and subtracts it in another. A constant phi drops the first.
_NEG_BINOMIAL_OF_CONSTANT_PHI = Formula(
    _NEG_BINOMIAL.domains, *_NEG_BINOMIAL.terms, lambda eta, phi: -phi * log(phi), checks=Checks.IF_NONEMPTY
)

# The index of x among the arguments, and a formula in which the linear predictor replaces x, alpha and beta.
SCALAR_GLMS = {
    "normal_id_glm_lpdf": (
        1,
        Formula(
            dict(y=FINITE, mu=FINITE, sigma=POSITIVE_FINITE),
            *CONTINUOUS_DENSITIES["normal"].terms,
            constraints={"the squared z must be finite": lambda y, mu, sigma: ((y - mu) / sigma) ** 2 < inf},
        ),
    ),
    "bernoulli_logit_glm_lpmf": (
        1,
        Formula(
            dict(n=UNIT, alpha=NOT_NAN),
            *DISCRETE_MASSES["bernoulli_logit"].terms,
            constraints={"the linear predictor must be finite": lambda n, alpha: (2 * n - 1) * alpha > -inf},
            checks=Checks.IF_NONEMPTY,
        ),
    ),
    "binomial_logit_glm_lpmf": (
        2,
        Formula(
            _BINOMIAL.domains, *_BINOMIAL.terms, constraints=_BINOMIAL.constraints, checks=Checks.IF_ANY_TERM
        ),
    ),
    "poisson_log_glm_lpmf": (
        1,
        Formula(
            dict(n=NONNEGATIVE, eta=NOT_NAN),
            lambda n: -log_gamma(n + 1),
            lambda n, eta: n * eta - exp(eta),
            constraints={"the linear predictor must be finite": lambda eta: eta < inf},
        ),
    ),
    "neg_binomial_2_log_glm_lpmf": (1, _NEG_BINOMIAL),
}


def _multiply_design(call: Call, x: Array, beta: Array) -> Array:
    """Return `x * beta`: a vector for a matrix `x`, and a scalar for a row vector."""
    call.check_sizes(x.shape[-1], beta.shape[1])
    # One matrix product is much faster than one for each lane.
    multiply = np.matvec if x.ndim == 3 else np.vecdot
    product: Array = beta @ x[0].T if len(x) == 1 else multiply(x, beta)
    return product


def resolve_scalar_glm(name: str, is_autodiff: Sequence[bool] | None) -> Callable[..., Array]:
    start, formula = SCALAR_GLMS[name]
    stop = start + 3
    if is_autodiff is not None:
        is_autodiff = [*is_autodiff[:start], any(is_autodiff[start:stop]), *is_autodiff[stop:]]
        if formula is _NEG_BINOMIAL and not is_autodiff[-1]:
            formula = _NEG_BINOMIAL_OF_CONSTANT_PHI
    compute_terms = formula.resolve(name, is_autodiff)
    call = Call(name)
    is_binomial = name == "binomial_logit_glm_lpmf"
    has_factorial = name == "poisson_log_glm_lpmf" and is_autodiff is None

    def evaluate(*arguments: Array) -> Array:
        y = arguments[0]
        x, alpha, beta = arguments[start:stop]
        # Stan Math returns 0 for a binomial model with no predictors.
        if is_binomial and not x.size:
            return np.zeros((1, 0))
        eta = _multiply_design(call, x, beta)
        call.check_sizes(*eta.shape[1:], *alpha.shape[1:])
        eta = eta + alpha if eta.ndim == alpha.ndim else flatten_elements(eta) + flatten_elements(alpha)
        terms = compute_terms(*arguments[:start], eta, *arguments[stop:])
        if has_factorial and y.ndim == 1 and terms.shape[1] > 1:
            # Stan Math subtracts the log factorial of a scalar y only once.
            terms = terms + log_gamma(y + 1)[:, None] * (1 - 1 / terms.shape[1])
        return terms

    return evaluate


def compute_categorical_logit_glm(call: Call, y: Array, x: Array, alpha: Array, beta: Array) -> Array:
    call.check_sizes(*y.shape[1:], *x.shape[1:-1])
    call.check_sizes(x.shape[-1], beta.shape[1])
    call.check_sizes(alpha.shape[1], beta.shape[2])
    if not y.size or beta.shape[2] == 1:
        return np.zeros((1, 0))
    indices = check_categories(call, y, beta.shape[2])
    (x,) = call.align_events(x)
    terms = call.select(take_columns(log_softmax(x @ beta + alpha[:, None]), indices), "x", "alpha", "beta")
    call.require(np.isfinite(terms), "the linear predictor must be finite")
    return terms


def compute_ordered_logistic_glm(call: Call, y: Array, x: Array, beta: Array, cuts: Array) -> Array:
    call.check_sizes(*y.shape[1:], *x.shape[1:-1])
    eta = flatten_elements(_multiply_design(call, x, beta))
    lower, upper = select_cutpoints(call, y, cuts)
    if y.size and cuts.size and call.includes("x", "beta", "cuts"):
        call.require(np.isfinite(eta), "the linear predictor must be finite")
    return call.select(log_logistic_interval(eta, lower, upper), "x", "beta", "cuts")
