"""Long loops, which the embedded engine runs on whole vectors, against SciPy and against the loops."""

import numpy as np
import pytest
from scipy import special, stats

from workflow.engines import Inputs, get_engine
from workflow.engines.embedded import backend, whole_vectors
from workflow.language import For, infer_types, parse, walk

N = whole_vectors.LONG + 1
RANDOM = np.random.default_rng(1)
X, GROUP = RANDOM.uniform(0.5, 1.5, (N, 2)), RANDOM.integers(1, 3, N)
DATA = {
    **{"N": N, "X": X, "x": X[:, 0], "group": GROUP, "y": RANDOM.gamma(2, size=N)},
    **{"flag": RANDOM.integers(0, 2, N), "k": RANDOM.integers(0, 9, N), "trials": RANDOM.integers(9, 12, N)},
}
B, S = np.array([0.3, 0.2]), 1.7
Y, K, MU = DATA["y"], DATA["k"], X @ B + B[GROUP - 1] / 4
LAWS = {
    "normal_lpdf(y[n] | mu, s)": stats.norm.logpdf(Y, MU, S),
    "normal_lpdf(k[n] | 1, 2)": stats.norm.logpdf(K, 1, 2),
    "lognormal_lpdf(y[n] | s, mu)": stats.lognorm.logpdf(Y, MU, scale=np.exp(S)),
    "student_t_lpdf(y[n] | 3, -mu, s / x[n])": stats.t.logpdf(Y, 3, -MU, S / X[:, 0]),
    "exponential_lpdf(y[n] | sqrt(mu))": stats.expon.logpdf(Y, scale=MU**-0.5),
    "gamma_lpdf(y[n] | s, mu * X[n, 2])": stats.gamma.logpdf(Y, S, scale=1 / (MU * X[:, 1])),
    "bernoulli_lpmf(flag[n] | inv_logit(mu))": stats.bernoulli.logpmf(DATA["flag"], special.expit(MU)),
    "bernoulli_logit_lpmf(flag[n] | mu)": stats.bernoulli.logpmf(DATA["flag"], special.expit(MU)),
    "binomial_logit_lpmf(k[n] | trials[n], mu)": stats.binom.logpmf(K, DATA["trials"], special.expit(MU)),
    "poisson_lpmf(k[n] | exp(mu))": stats.poisson.logpmf(K, np.exp(MU)),
    "poisson_log_lpmf(k[n] | mu)": stats.poisson.logpmf(K, np.exp(MU)),
    "neg_binomial_2_lpmf(k[n] | mu, s)": stats.nbinom.logpmf(K, S, S / (S + MU)),
    "neg_binomial_2_log_lpmf(k[n] | mu, s)": stats.nbinom.logpmf(K, S, S / (S + np.exp(MU))),
}
MEAN = "real mu = X[n] * b + b[group[n]] / 4;"


def program(*loops):
    """Each loop is the kind of its output, `out`, and its body."""
    code = """data {
      int N; matrix[N, 2] X; vector[N] x; array[N] real y;
      array[N] int group; array[N] int flag; array[N] int k; array[N] int trials;
    } parameters { vector[2] b; real s; } generated quantities {"""
    for number, (kind, body) in enumerate(loops):
        code += f"{kind} out; for (n in 1:N) {{ {body} }}\n".replace("out", f"out{number}")
    return parse(code + "}")


def generated(*loops, s=(S,)):
    draws = {"b": np.tile(B, (len(s), 1)), "s": np.array(s, dtype=float)}
    return get_engine("embedded").build(program(*loops)).generate(Inputs(DATA), draws, count=len(s), seed=1)


def is_vectorised(loop):
    changed = whole_vectors.on_whole_vectors(infer_types(program(loop)))
    return not any(isinstance(each, For) for each in walk(changed))


def test_each_formula_is_its_density(monkeypatch):
    # The loop must not make up for a wrong formula.
    monkeypatch.delattr(backend.EmbeddedBackend, "_plain_outputs")
    loops = [("vector[N]", f"{MEAN} out[n] = {law};") for law in LAWS]
    assert {law.partition("(")[0] for law in LAWS} == whole_vectors.DENSITIES.keys()
    assert all(map(is_vectorised, loops))
    for (law, expected), found in zip(LAWS.items(), generated(*loops).values.values(), strict=True):
        np.testing.assert_allclose(found[0], expected, rtol=1e-12, atol=1e-13, err_msg=law)


def test_random_numbers_are_those_of_the_loop(monkeypatch):
    loops = [("array[N] real", "out[n] = normal_rng(1, s);")]
    for law in LAWS:
        name, arguments = law.partition("(")[0], law.partition("|")[2]
        if (rng := name[:-4] + "rng") in whole_vectors.RANDOM:
            kind = "vector[N]" if name.endswith("lpdf") else "array[N] int"
            loops.append((kind, f"{MEAN} out[n] = {rng}({arguments};"))
    assert all(map(is_vectorised, loops))
    with monkeypatch.context() as patch:
        patch.delattr(backend.EmbeddedBackend, "_plain_outputs")
        whole = generated(*loops, s=(S, 2))
    monkeypatch.setattr(backend, "LONG", N + 1)
    for name, expected in generated(*loops, s=(S, 2)).values.items():
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(whole.values[name], expected, rtol=1e-12, atol=1e-13)


def test_the_edge_of_the_support_is_as_in_stan():
    found = generated(("array[N] real", "out[n] = poisson_lpmf(k[n] | s * x[n]);"), s=(1, 0, -1, 2))
    assert found.failed.tolist() == [False, False, True, False]
    assert "poisson_lpmf" in found.reasons[0]
    expected = stats.poisson.logpmf(K, np.array([[1], [0], [-1], [2]]) * X[:, 0])
    np.testing.assert_allclose(found.values["out0"], expected, rtol=1e-12)


def test_a_formula_that_loses_digits_gives_way_to_the_loop():
    found = generated(("vector[N]", "out[n] = neg_binomial_2_lpmf(k[n] | x[n], s);"), s=(1e13,))
    np.testing.assert_allclose(found.values["out0"][0], stats.poisson.logpmf(K, X[:, 0]), rtol=1e-9)


@pytest.mark.parametrize(
    "body",
    [
        "out[n] = n == 1 ? 0 : out[n - 1] + x[n];",
        "out[n] = x[n]; out[n] = 2 * out[n];",
        "real before = out[n]; out[n] = x[n];",
        "out[n] = s * (k[n] / 2);",
        "out[n] = s * n;",
        "out[group[n]] = x[n];",
        "out[n] = normal_rng(normal_rng(0, 1), 1);",
        "real e = normal_rng(0, 1); out[n] = x[n] + e * e;",
        "out[n] = normal_lpdf(y[n] | b, 1);",
        "out[n] = normal_lpdf(X[n] | s, 1);",
        "out[n] = normal_lpdf(n | s, 1);",
        "out[n] = X[group[n], group[n]];",
        "if (x[n] > 1) break; out[n] = x[n];",
    ],
)
def test_other_loops_are_left_alone(body):
    assert not is_vectorised(("vector[N]", body))
