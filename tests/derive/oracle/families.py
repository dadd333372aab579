"""Stan's distributions in SciPy's terms."""

import numpy as np
from scipy import special, stats

# A SciPy distribution, then its shapes, location and scale.
SCALAR = {
    "std_normal": lambda: (stats.norm,),
    "normal": lambda mu, sigma: (stats.norm, mu, sigma),
    "student_t": lambda nu, mu, sigma: (stats.t, nu, mu, sigma),
    "cauchy": lambda mu, sigma: (stats.cauchy, mu, sigma),
    "double_exponential": lambda mu, sigma: (stats.laplace, mu, sigma),
    "logistic": lambda mu, sigma: (stats.logistic, mu, sigma),
    "gumbel": lambda mu, beta: (stats.gumbel_r, mu, beta),
    "skew_normal": lambda xi, omega, alpha: (stats.skewnorm, alpha, xi, omega),
    "exp_mod_normal": lambda mu, sigma, rate: (stats.exponnorm, 1 / (sigma * rate), mu, sigma),
    "skew_double_exponential": lambda mu, sigma, tau: (
        stats.laplace_asymmetric,
        np.sqrt(tau / (1 - tau)),
        mu,
        sigma / (2 * np.sqrt(tau * (1 - tau))),
    ),
    "lognormal": lambda mu, sigma: (stats.lognorm, sigma, 0, np.exp(mu)),
    "chi_square": lambda nu: (stats.chi2, nu),
    "inv_chi_square": lambda nu: (stats.invgamma, nu / 2, 0, 0.5),
    "scaled_inv_chi_square": lambda nu, s: (stats.invgamma, nu / 2, 0, nu * s**2 / 2),
    "exponential": lambda rate: (stats.expon, 0, 1 / rate),
    "gamma": lambda alpha, rate: (stats.gamma, alpha, 0, 1 / rate),
    "inv_gamma": lambda alpha, beta: (stats.invgamma, alpha, 0, beta),
    "weibull": lambda alpha, sigma: (stats.weibull_min, alpha, 0, sigma),
    "frechet": lambda alpha, sigma: (stats.invweibull, alpha, 0, sigma),
    "rayleigh": lambda sigma: (stats.rayleigh, 0, sigma),
    "loglogistic": lambda alpha, beta: (stats.fisk, beta, 0, alpha),
    "pareto": lambda least, alpha: (stats.pareto, alpha, 0, least),
    "pareto_type_2": lambda mu, scale, alpha: (stats.lomax, alpha, mu, scale),
    "beta": lambda a, b: (stats.beta, a, b),
    "beta_proportion": lambda mu, kappa: (stats.beta, mu * kappa, (1 - mu) * kappa),
    "uniform": lambda lower, upper: (stats.uniform, lower, upper - lower),
    "von_mises": lambda mu, kappa: (stats.vonmises, kappa, mu),
    "bernoulli": lambda p: (stats.bernoulli, p),
    "bernoulli_logit": lambda alpha: (stats.bernoulli, special.expit(alpha)),
    "binomial": lambda n, p: (stats.binom, n, p),
    "binomial_logit": lambda n, alpha: (stats.binom, n, special.expit(alpha)),
    "beta_binomial": lambda n, a, b: (stats.betabinom, n, a, b),
    "hypergeometric": lambda n, a, b: (stats.hypergeom, a + b, a, n),
    "poisson": lambda rate: (stats.poisson, rate),
    "poisson_log": lambda alpha: (stats.poisson, np.exp(alpha)),
    "neg_binomial": lambda alpha, beta: (stats.nbinom, alpha, beta / (1 + beta)),
    "neg_binomial_2": lambda mu, phi: (stats.nbinom, phi, phi / (mu + phi)),
    "neg_binomial_2_log": lambda eta, phi: (stats.nbinom, phi, phi / (np.exp(eta) + phi)),
    "beta_neg_binomial": lambda r, a, b: (stats.betanbinom, r, a, b),
    "yule_simon": lambda alpha: (stats.yulesimon, alpha),
    "discrete_range": lambda first, last: (stats.randint, first, last + 1),
}
# The log density of one event.
MULTIVARIATE = {
    "multi_normal": stats.multivariate_normal.logpdf,
    "multi_normal_cholesky": lambda y, mu, L: stats.multivariate_normal.logpdf(y, mu, L @ L.T),
    "multi_normal_prec": lambda y, mu, P: stats.multivariate_normal.logpdf(y, mu, np.linalg.inv(P)),
    "multi_student_t": lambda y, nu, mu, S: stats.multivariate_t.logpdf(y, mu, S, nu),
    "multi_student_t_cholesky": lambda y, nu, mu, L: stats.multivariate_t.logpdf(y, mu, L @ L.T, nu),
    "dirichlet": stats.dirichlet.logpdf,
    "multinomial": lambda y, p: stats.multinomial.logpmf(y, np.sum(y), p),
    "multinomial_logit": lambda y, gamma: stats.multinomial.logpmf(y, np.sum(y), special.softmax(gamma)),
    "dirichlet_multinomial": lambda y, alpha: stats.dirichlet_multinomial.logpmf(y, alpha, np.sum(y)),
    "wishart": stats.wishart.logpdf,
    "inv_wishart": stats.invwishart.logpdf,
}


def frozen(family, *args):
    distribution, *settings = SCALAR[family](*args)
    return distribution(*settings)


def is_discrete(distribution):
    return isinstance(distribution, stats.rv_discrete)
