"""Model blocks over one set of data and parameters, each with the rewrites that it must get."""

import re
from dataclasses import dataclass

import numpy as np

from workflow.derive import Kind

DATA = {
    "N": "int N",
    "K": "int K",
    "J": "int J",
    "x": "vector[N] x",
    "dose": "vector[N] dose",
    "X": "matrix[N, K] X",
    "D": "matrix[N, K] D",
    "g": "array[N] int g",
    "y": "vector[N] y",
    "t": "vector[N] t",
    "share": "vector[N] share",
    "c": "array[N] int c",
    "hit": "array[N] int hit",
    "level": "array[N] int level",
    "Y": "array[N] vector[K] Y",
}
PARAMETERS = {
    "a": "real a",
    "b": "real b",
    "s": "real<lower=0> s",
    "p": "real<lower=0, upper=1> p",
    "beta": "vector[K] beta",
    "u": "vector[J] u",
    "tau": "array[J] real<lower=0> tau",
    "w": "simplex[J] w",
    "B": "array[J] vector[K] B",
    "cut": "ordered[2] cut",
    "S": "cov_matrix[K] S",
}


def values(rows, seed=0):
    rng, K, J = np.random.default_rng(seed), 3, 4
    return {
        "N": rows,
        "K": K,
        "J": J,
        "x": rng.normal(size=rows),
        "dose": rng.choice([0.5, 1.0, 2.0], rows),
        "X": rng.normal(size=(rows, K)),
        "D": rng.integers(0, 2, (rows, K)).astype(float),
        "g": rng.integers(1, J + 1, rows),
        "y": rng.normal(size=rows),
        "t": rng.gamma(2, size=rows),
        "share": rng.beta(2, 3, rows),
        "c": rng.poisson(1.5, rows),
        "hit": rng.integers(0, 2, rows),
        "level": rng.integers(1, 4, rows),
        "Y": rng.normal(size=(rows, K)),
    }


def program(model, transformed="", functions=""):
    """With the parameters that it mentions."""
    words = set(re.findall(r"\w+", model + " " + transformed))
    parameters = "; ".join(text for name, text in PARAMETERS.items() if name in words)
    return f"""functions {{ {functions} }}
        data {{ {"; ".join(DATA.values())}; }}
        parameters {{ {parameters}; }}
        transformed parameters {{ {transformed} }}
        model {{ {model} }}"""


@dataclass(frozen=True)
class Case:
    """`gains` is the kind that some statement must get; None if the block must be left alone."""

    gains: Kind | None
    code: str


def _case(gains, model, **blocks):
    return Case(gains, program(model, **blocks))


def _each(body):
    return f"for (n in 1:N) {{ {body} }}"


SUFFICIENT, POOLED, COUNTED, GLM, VECTORISED, ELEMENTWISE = Kind
_TWO = "normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b * x[n], 2)"
PROGRAMS = {
    "iid": _case(SUFFICIENT, "y ~ normal(a, s);"),
    "matrix": _case(SUFFICIENT, "target += normal_lpdf(y | a + X * beta + x, s);"),
    "glm": _case(SUFFICIENT, "y ~ normal_id_glm(X, u[g], beta, s);"),
    "lognormal": _case(SUFFICIENT, _each("t[n] ~ lognormal(a - dot_product(X[n], beta) / s, 2);")),
    "varying slopes": _case(SUFFICIENT, _each("y[n] ~ normal(X[n] * B[g[n]] + a, tau[g[n]]);")),
    "known errors": _case(SUFFICIENT, "y ~ normal(a + b * x, s * t);"),
    "int division": _case(
        SUFFICIENT, _each("real m = c[n]; y[n] ~ normal(a * (m / 2) + b * (c[n] %/% 2), s);")
    ),
    "lags": _case(
        SUFFICIENT,
        """for (n in K + 1 : N) {
             real m = a;
             for (k in 1:K) m += beta[k] * (y[n - k] - a);
             y[n] ~ normal(m, s);
           }""",
    ),
    "built up": _case(
        SUFFICIENT,
        """vector[N] m = rep_vector(0, N);
           m += a + X * beta;
           for (n in 1:N) m[n] += u[g[n]] * x[n];
           if (K > 1) target += normal_lupdf(y | m, s);""",
    ),
    "branching mean": _case(
        SUFFICIENT, _each("real m; if (hit[n]) m = a; else m = b * x[n]; y[n] ~ normal(m, s);")
    ),
    "transformed mean": _case(SUFFICIENT, "y ~ normal(m, s);", transformed="vector[N] m = a + b * x;"),
    "mean that is also measured": _case(
        None,
        "y ~ normal(m, s); a ~ normal(0, r);",
        transformed="vector[N] m = a + b * x; real r = 1 + rows(m);",
    ),
    "replicated doses": _case(SUFFICIENT, "y ~ normal(a * dose ./ (s + dose), 0.7);"),
    "scale that can be negative": _case(SUFFICIENT, "y ~ normal(a, b + 0.5);"),
    "bernoulli by group": _case(POOLED, "hit ~ bernoulli_logit(u[g] + b * dose);"),
    "bernoulli by dose": _case(POOLED, "hit ~ bernoulli(inv_logit(a + b * dose));"),
    "binomial": _case(POOLED, _each("c[n] ~ binomial(c[n] + level[n], p);")),
    "exposure": _case(POOLED, _each("c[n] ~ poisson(t[n] * tau[g[n]]);")),
    "offset": _case(POOLED, "c ~ poisson(exp(log(t) + u[g] + b * dose));"),
    "gamma": _case(SUFFICIENT, _each("t[n] ~ gamma(a + 1, tau[g[n]]);")),
    "beta": _case(SUFFICIENT, "share ~ beta(s, b + 1);"),
    "exponential": _case(SUFFICIENT, "t ~ exponential(s);"),
    "logistic": _case(GLM, _each("hit[n] ~ bernoulli_logit(a + b * x[n] + X[n] * beta);")),
    "ordinal": _case(GLM, _each("level[n] ~ ordered_logistic(X[n] * beta, cut);")),
    "overdispersed": _case(GLM, "c ~ neg_binomial_2(exp(a + X * beta), s);"),
    "counts": _case(COUNTED, "c ~ neg_binomial_2(s, tau[g]);"),
    "categories": _case(COUNTED, _each("g[n] ~ categorical(w);")),
    "truncated counts": _case(COUNTED, _each("if (c[n] > 0) c[n] ~ neg_binomial_2(s, 2) T[1, 40];")),
    "inflated": _case(
        COUNTED,
        _each(
            """if (c[n] == 0) {
                 target += log_sum_exp(bernoulli_lpmf(1 | p), bernoulli_lpmf(0 | p) + poisson_lpmf(c[n] | s));
                 continue;
               }
               target += bernoulli_lpmf(0 | p) + poisson_lpmf(c[n] | s);"""
        ),
    ),
    "own mass function": _case(
        COUNTED,
        _each("c[n] ~ geometric(p);"),
        functions="real geometric_lpmf(int k, real q) { return log(q) + k * log1m(q); }",
    ),
    "censored": _case(
        VECTORISED, _each("target += hit[n] ? weibull_lccdf(dose[n] | s, 3) : weibull_lpdf(t[n] | s, 3);")
    ),
    "one covariance": _case(VECTORISED, _each("Y[n] ~ multi_normal(B[g[n]], S);")),
    "reject in the loop": _case(
        VECTORISED, _each('if (a > 0.5) reject("large"); y[n] ~ student_t(4, a + b * x[n], s);')
    ),
    "two components": _case(ELEMENTWISE, _each(f"target += log_mix(p, {_TWO});")),
    "weight that can be negative": _case(ELEMENTWISE, _each(f"target += log_mix(a + 0.5, {_TWO});")),
    "many components": _case(
        ELEMENTWISE,
        "vector[J] log_w = log(w);"
        + _each(
            """vector[J] terms = log_w;
               for (j in 1:J) terms[j] += student_t_lpdf(y[n] | 3, u[j] + X[n] * B[j], tau[j]);
               target += log_sum_exp(terms);"""
        ),
    ),
    "listed components": _case(
        ELEMENTWISE,
        _each(
            """array[2] real terms;
               terms[1] = log(p) + lognormal_lpdf(t[n] | a, s);
               terms[2] = log1m(p) + gamma_lpdf(t[n] | 2, s);
               target += log_sum_exp(terms);"""
        ),
    ),
    "changed after it is read": _case(
        SUFFICIENT, "vector[N] m = a + x; vector[N] old = m; m = b * x; y ~ normal(old + 2 * m, s);"
    ),
    "carried from pass to pass": _case(None, "real m = a;" + _each("y[n] ~ normal(m, s); m = p * m + y[n];")),
    "running sum": _case(None, "real m = a;" + _each("m += b * x[n]; y[n] ~ normal(m, s);")),
    "earlier cell": _case(
        None, "vector[N] m = a + x;" + _each("m[n] += b * m[max(1, n - 1)]; y[n] ~ normal(m[n], s);")
    ),
    "partly filled": _case(None, "vector[N] m = a + x; for (n in 2:N) m[n] = b; y ~ normal(m, s);"),
    "leaves early": _case(None, _each("if (c[n] > 3) break; y[n] ~ normal(a, s);")),
    "branch on a parameter": _case(None, _each("if (x[n] > a) y[n] ~ normal(b, s);")),
    "constants dropped in a mixture": _case(
        None, _each("target += log_mix(p, normal_lupdf(y[n] | a, 3), cauchy_lupdf(y[n] | b, s));")
    ),
    "prints": _case(None, "print(a); y ~ normal(a, s);"),
    "reads the target": _case(None, "y ~ normal(a, s); target += -0.5 * target();"),
    "priors": _case(None, "u ~ normal(a, s); a ~ normal(0, 1);"),
}


def random_program(rng):
    """A likelihood put together from random parts, in one of several styles."""

    def pick(*options):
        return options[rng.integers(len(options))]

    def term(depth):
        if depth == 0:
            return pick("a", "b", "x[n]", "dose[n]", "c[n]", "u[g[n]]", "X[n] * beta", "D[n] * B[g[n]]", "2")
        form = pick(
            "{} + {}", "{} - {}", "{} + {}", "0.3 * ({}) * ({})", "-({})", "({}) / (s + dose[n])", "tanh({})"
        )
        return pick(form, form, form, "(hit[n] ? 1.0 * ({}) : 1.0 * ({}))").format(
            term(depth - 1), term(depth - 1)
        )

    density = pick(
        "y[n] ~ normal({m}, s);",
        "target += lognormal_lpdf(t[n] | {m}, tau[g[n]]);",
        "hit[n] ~ bernoulli_logit(0.2 * {m});",
        "c[n] ~ poisson_log(0.1 * {m});",
        "target += dose[n] * neg_binomial_2_log_lpmf(c[n] | 0.1 * {m}, s);",
        "target += log_mix(p, normal_lpdf(y[n] | {m}, s), cauchy_lpdf(y[n] | a, 2));",
    )
    density = pick("", "", "if (level[n] > 1) ") + density
    first, second = term(rng.integers(3)), term(rng.integers(2))
    model = pick(
        _each(density.format(m=f"({first})")),
        _each(f"real m = {first}; m -= {second}; {density.format(m='m')}"),
        _each(
            f"real m = {first}; for (k in 2:K) m += beta[k] * X[n, k] * ({second}); {density.format(m='m')}"
        ),
        "vector[N] m;"
        + _each(f"m[n] = {first};")
        + _each(f"m[n] *= {second};")
        + _each(density.format(m="m[n]")),
    )
    return program(model + " a ~ std_normal();")
