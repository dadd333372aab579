"""Normal linear models, whose held-out densities are known exactly."""

import numpy as np
from scipy import stats

import workflow as wf

REGRESSION = """
data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b; }
model { a ~ normal(0, 3); b ~ normal(0, 3); y ~ normal(a + b * x, 1); }
"""
GROUPED = """
data { int N; int J; array[N] int<lower=1, upper=J> school; vector[N] y; }
parameters { real mu; vector[J] z; }
model { mu ~ std_normal(); z ~ std_normal(); y ~ normal(mu + 0.7 * z[school], 1); }
"""
# The last point has both leverage and a large residual.
X = np.array([-1.0, -0.6, -0.2, 0.1, 0.3, 0.7, 1.0, 6.0])
Y = np.array([-0.4, -0.9, 0.5, 0.2, -0.3, 1.1, 0.6, -9.0])
REGRESSION_COVARIANCE = 9 + 9 * np.outer(X, X) + np.eye(len(X))


def fit(code, data, **options):
    return wf.sample(wf.compile_model(code=code, engine="embedded"), data, seed=1, **options)


def held_out(y, covariance, folds=None):
    """The log density of each value, given those in the other folds; by default, given all the others."""
    folds = np.arange(len(y)) if folds is None else folds
    densities = []
    for index, fold in enumerate(folds):
        given = folds != fold
        slopes = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given, index])
        variance = covariance[index, index] - slopes @ covariance[given, index]
        densities.append(stats.norm.logpdf(y[index], slopes @ y[given], np.sqrt(variance)))
    return np.array(densities)
