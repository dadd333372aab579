"""The log masses of univariate discrete families, split into the terms that Stan Math can drop."""

import numpy as np
from numpy import exp, inf, log, log1p

from workflow.evaluator.distributions.domains import (
    FINITE,
    NONNEGATIVE,
    NOT_NAN,
    POSITIVE,
    POSITIVE_FINITE,
    UNIT,
)
from workflow.evaluator.distributions.elementwise import Checks, Formula
from workflow.evaluator.distributions.numerics import (
    log_beta,
    log_choose,
    log_multichoose,
    log_rising_factorial,
    multiply_log,
)
from workflow.evaluator.special import log1p_exp, log_gamma

_AT_MOST_TRIALS = {"n must be at most trials": lambda n, trials: n <= trials}

DISCRETE_MASSES = {
    "bernoulli": Formula(
        dict(n=UNIT, theta=UNIT), lambda n, theta: np.where(n == 1, log(theta), log1p(-theta))
    ),
    "bernoulli_logit": Formula(
        dict(n=UNIT, alpha=NOT_NAN),
        lambda n, alpha: -log1p_exp((1 - 2 * n) * alpha),
        checks=Checks.IF_NONEMPTY,
    ),
    "binomial": Formula(
        dict(n=NONNEGATIVE, trials=NONNEGATIVE, theta=UNIT),
        lambda n, trials: log_choose(trials, n),
        lambda n, theta: multiply_log(n, theta),
        lambda n, trials, theta: np.where(n == trials, 0, (trials - n) * log1p(-theta)),
        constraints=_AT_MOST_TRIALS,
    ),
    "binomial_logit": Formula(
        dict(n=NONNEGATIVE, trials=NONNEGATIVE, alpha=FINITE),
        lambda n, trials: log_choose(trials, n),
        lambda n, trials, alpha: -n * log1p_exp(-alpha) - (trials - n) * log1p_exp(alpha),
        constraints=_AT_MOST_TRIALS,
    ),
    "beta_binomial": Formula(
        dict(n=NOT_NAN, trials=NONNEGATIVE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n, trials: log_choose(trials, n),
        lambda n, trials, alpha, beta: (
            log_rising_factorial(alpha, n)
            + log_rising_factorial(beta, trials - n)
            - log_rising_factorial(alpha + beta, trials)
        ),
        zero_if=lambda n, trials: (n < 0) | (n > trials),
        checks=Checks.IF_NONEMPTY,
    ),
    "hypergeometric": Formula(
        dict(n=NONNEGATIVE, draws=NOT_NAN, a=NOT_NAN, b=NOT_NAN),
        lambda n, draws, a, b: log_choose(a, n) + log_choose(b, draws - n) - log_choose(a + b, draws),
        constraints={
            "n must be at most a and draws": lambda n, draws, a: (n <= a) & (n <= draws),
            "draws - n must be at most b": lambda n, draws, b: draws - n <= b,
        },
    ),
    "discrete_range": Formula(
        dict(n=NOT_NAN, lower=NOT_NAN, upper=NOT_NAN),
        lambda lower, upper: -log(upper - lower + 1),
        constraints={"upper must be at least lower": lambda lower, upper: upper >= lower},
        zero_if=lambda n, lower, upper: (n < lower) | (n > upper),
    ),
    "poisson": Formula(
        dict(n=NONNEGATIVE, rate=NONNEGATIVE),
        lambda n: -log_gamma(n + 1),
        lambda n, rate: multiply_log(n, rate) - rate,
        zero_if=lambda rate: rate == inf,
    ),
    "poisson_log": Formula(
        dict(n=NONNEGATIVE, alpha=NOT_NAN),
        lambda n: -log_gamma(n + 1),
        lambda n, alpha: n * alpha - exp(alpha),
        zero_if=lambda n, alpha: (alpha == inf) | ((alpha == -inf) & (n != 0)),
    ),
    "neg_binomial": Formula(
        dict(n=NONNEGATIVE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n, alpha: log_multichoose(alpha, n),
        lambda n, alpha, beta: -alpha * log1p(1 / beta) - n * log1p(beta),
    ),
    "neg_binomial_2": Formula(
        dict(n=NONNEGATIVE, mu=POSITIVE_FINITE, phi=POSITIVE_FINITE),
        lambda n, phi: log_multichoose(phi, n),
        lambda n, mu: n * log(mu),
        lambda n, mu, phi: -phi * log1p(mu / phi) - n * log(mu + phi),
    ),
    "neg_binomial_2_log": Formula(
        dict(n=NONNEGATIVE, eta=FINITE, phi=POSITIVE_FINITE),
        lambda n, phi: log_multichoose(phi, n),
        lambda n, eta: n * eta,
        lambda n, eta, phi: -(n + phi) * log1p_exp(eta - log(phi)) - n * log(phi),
    ),
    "beta_neg_binomial": Formula(
        dict(n=NONNEGATIVE, r=POSITIVE_FINITE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n: -log_gamma(n + 1),
        lambda n, r, alpha, beta: (
            log_beta(n + r, alpha + beta) - log_beta(r, alpha) + log_rising_factorial(beta, n)
        ),
        checks=Checks.IF_NONEMPTY,
    ),
    "yule_simon": Formula(
        dict(n=POSITIVE, alpha=POSITIVE_FINITE),
        lambda n: log_gamma(n),
        lambda n, alpha: log(alpha) - log_rising_factorial(alpha + 1, n),
        checks=Checks.IF_NONEMPTY,
    ),
}
