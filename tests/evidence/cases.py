"""Programs whose evidence is known in closed form, or by quadrature with SciPy."""

from dataclasses import dataclass

import numpy as np
from scipy import integrate, special, stats

import workflow as wf

Y = np.array([0.8, -0.3, 1.9, 0.4, 1.1])
POSITIVE = np.array([0.6, 2.5, 1.2, 7.0])
COUNTS = np.array([3, 0, 5])


@dataclass(frozen=True)
class Case:
    code: str
    data: dict
    log_evidence: float
    draws: int = 1000

    def fit(self, engine="embedded", **options):
        model = wf.compile_model(code=self.code, engine=engine)
        settings = {"warmup": 500, "adapt_delta": 0.9, "draws": self.draws}
        return wf.sample(model, self.data, seed=1, **settings | options)


def real_data(parameters, model, y, log_evidence, **options):
    code = f"data {{ int N; vector[N] y; }} parameters {{ {parameters} }} model {{ {model} }}"
    return Case(code, {"y": y}, log_evidence, **options)


def likelihood(y, mean, sd=1):
    return np.exp(-0.5 * (((y - mean) / sd) ** 2).sum()) / (sd * np.sqrt(2 * np.pi)) ** np.size(y)


def normal_mean(y, prior_sd=1):
    return stats.multivariate_normal.logpdf(y, np.zeros(len(y)), np.eye(len(y)) + prior_sd**2)


def log_integral(function, *ranges):
    return np.log(integrate.nquad(function, ranges, opts={"epsabs": 0, "epsrel": 1e-5})[0])


def dirichlet_multinomial(counts):
    """Under a flat prior, every split of the total is equally likely."""
    return -np.log(special.comb(counts.sum() + len(counts) - 1, len(counts) - 1))


def ordered_pair(y):
    """Twice the evidence of free means, times the posterior chance that they are in order."""
    return np.log(2) + stats.norm.logpdf(y, 0, 2**0.5).sum() + stats.norm.logcdf((y[1] - y[0]) / 2)


def correlation(y, eta):
    def joint(rho):
        prior = stats.beta.pdf((rho + 1) / 2, eta, eta) / 2
        return prior * stats.multivariate_normal.pdf(y, cov=[[1, rho], [rho, 1]]).prod()

    return log_integral(joint, (-0.9999, 0.9999))


def direction(y):
    """The mean of exp(y . u) over the sphere is sinh(|y|) / |y|."""
    length = np.linalg.norm(y)
    return stats.norm.logpdf(y).sum() - 0.5 + np.log(np.sinh(length) / length)


def cut_by_hyperprior(y):
    """The bound cuts the joint prior, under which m is marginally normal(1, sqrt(2))."""
    prior = stats.truncnorm(-(0.5**0.5), np.inf, 1, 2**0.5)
    return log_integral(lambda m: prior.pdf(m) * likelihood(y, m), (0, 10))


PAIRS = np.array([[0.5, 0.9], [-1.2, -0.4], [0.3, -0.2], [1.5, 1.0]])
PAIRS_DATA = "data { int N; array[N] vector[2] y; }"
BINOMIAL = "data { int n; int y; } parameters { real<lower=0, upper=1> p; } model { y ~ binomial(n, p); }"

CASES = {
    "one observation": real_data("real mu;", "mu ~ std_normal(); y ~ normal(mu, 1);", [1.0], -1.5155),
    "3 in 7": Case(BINOMIAL, {"n": 7, "y": 3}, np.log(1 / 8)),
    "half-normal": real_data(
        "real<lower=0> s;",
        "s ~ std_normal(); y ~ normal(0, s);",
        Y,
        np.log(2) + log_integral(lambda s: stats.norm.pdf(s) * likelihood(Y, 0, s), (0.01, 10)),
    ),
    "prior cut off centre": real_data(
        "real<lower=1, upper=3> mu;",
        "mu ~ normal(0, 2); y ~ normal(mu, 1);",
        Y,
        log_integral(lambda mu: stats.truncnorm.pdf(mu, 0.5, 1.5, 0, 2) * likelihood(Y, mu), (1, 3)),
    ),
    "implicit uniform": real_data(
        "real<lower=0, upper=5> s;",
        "y ~ normal(0, s);",
        Y,
        log_integral(lambda s: likelihood(Y, 0, s) / 5, (0.01, 5)),
    ),
    "offset and multiplier": real_data(
        "real<offset=2, multiplier=7> mu;", "mu ~ normal(0, 3); y ~ normal(mu, 1);", Y, normal_mean(Y, 3)
    ),
    "simplex": Case(
        "data { array[3] int y; } parameters { simplex[3] p; } model { y ~ multinomial(p); }",
        {"y": COUNTS},
        dirichlet_multinomial(COUNTS),
    ),
    "ordered pair": real_data(
        "ordered[2] m;", "m ~ std_normal(); y ~ normal(m, 1);", Y[:2], ordered_pair(Y[:2])
    ),
    # The likelihood does not see the order, so log 4! must exactly undo it. The log gaps have long tails,
    # so the error is about 0.013 with the usual draws.
    "four ordered": real_data(
        "ordered[4] m;", "m ~ std_normal(); y ~ normal(sum(m), 1);", Y, normal_mean(Y, 2), draws=3000
    ),
    "flat correlation": Case(
        PAIRS_DATA + "parameters { corr_matrix[2] R; } model { y ~ multi_normal([0, 0]', R); }",
        {"y": PAIRS},
        correlation(PAIRS, 1),
    ),
    "cholesky factor": Case(
        PAIRS_DATA + "parameters { cholesky_factor_corr[2] L; }"
        "model { L ~ lkj_corr_cholesky(3); y ~ multi_normal_cholesky([0, 0]', L); }",
        {"y": PAIRS},
        correlation(PAIRS, 3),
    ),
    # The likelihood is free of them, so these priors must integrate to 1.
    "larger correlations": real_data(
        "real mu; corr_matrix[3] R; cholesky_factor_corr[4] L;",
        "mu ~ std_normal(); L ~ lkj_corr_cholesky(2); y ~ normal(mu, 1);",
        Y,
        normal_mean(Y),
    ),
    "unit vector": real_data("unit_vector[3] u;", "y ~ normal(u, 1);", Y[:3], direction(Y[:3])),
    "bound under a hyperprior": real_data(
        "real k; real<lower=0> m;",
        "k ~ normal(1, 1); m ~ normal(k, 1); y ~ normal(m, 1);",
        Y,
        cut_by_hyperprior(Y),
    ),
    "log of the outcome": real_data(
        "real mu;",
        "mu ~ std_normal(); log(y) ~ normal(mu, 1);",
        POSITIVE,
        normal_mean(np.log(POSITIVE)) - np.log(POSITIVE).sum(),
    ),
    "log in transformed data": Case(
        "data { int N; vector[N] y; } transformed data { vector[N] ly = log(y); }"
        "parameters { real mu; } model { mu ~ std_normal(); ly ~ normal(mu, 1); }",
        {"y": POSITIVE},
        normal_mean(np.log(POSITIVE)) - np.log(POSITIVE).sum(),
    ),
    "joint normal": real_data(
        "real mu;",
        "mu ~ std_normal(); y ~ multi_normal(rep_vector(mu, N), identity_matrix(N));",
        Y,
        normal_mean(Y),
    ),
    "no parameters": real_data("", "y ~ normal(0, 2);", Y, stats.norm.logpdf(Y, 0, 2).sum()),
}
