"""A data set is simulated from the very model that is fitted, or not at all."""

import numpy as np
import pytest

from tests.calibration.programs import embedded, serially
from workflow import DerivationError, WorkflowWarning
from workflow.steps.sbc.simulation import simulate

DATA = {"N": 3, "y": [1.0, 2.0, -1.0], "w": [1.0, 2.0, 1.0], "k": [0, 1, 0]}


def program(likelihood, *, prepared="", prior="mu ~ std_normal();", generated=""):
    return f"""
    data {{ int N; vector[N] y; vector[N] w; array[N] int k; }} transformed data {{ {prepared} }}
    parameters {{ real mu; }} model {{ {prior} {likelihood} }} generated quantities {{ {generated} }}
    """


def cases(code, data=DATA, trials=400):
    return simulate(embedded(code), None, data, trials, seed=1, progress=False, verify=True)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (program("y ~ normal(mu, 1);", prior=""), "mu.*(improper|no prior)|(improper|no prior).*mu"),
        (program("y ~ normal(mu, 1);", prior="mu ~ normal(mean(y), 1);"), "computed from the outcome"),
        (program("for (n in 1:N) target += w[n] * normal_lpdf(y[n] | mu, 1);"), "weighted"),
        (
            program(
                "for (n in 1:N) if (k[n]) target += normal_lccdf(y[n] | mu, 1); else y[n] ~ normal(mu, 1);"
            ),
            "censored",
        ),
        (program("y ~ normal(mu, 1); target += N * normal_lccdf(3 | mu, 1);"), "censored"),
        (
            program("z ~ normal(mu, 1);", prepared="vector[N] z = (y - mean(y)) / sd(y);"),
            "z is transformed data",
        ),
        (program("y ~ normal(mu + shift, 1);", prepared="real shift = normal_rng(0, 1);"), "random"),
        (program("k ~ normal(mu, 1);"), "declared as int"),
        (
            program("for (n in 1:N) if (y[n] > 0) y[n] ~ normal(mu, 1);"),
            "passes over|depends on the observed",
        ),
        (program("y ~ normal(mu, 1); y ~ normal(mu, 2);"), "more than once"),
    ],
)
def test_what_gives_no_valid_data_set_is_refused(code, reason):
    with pytest.raises(DerivationError, match=reason):
        serially(code, DATA, trials=20)


def test_a_function_may_simulate_what_the_program_cannot():
    def simulator(random, data):
        mu = random.normal()
        return {"mu": mu, "y": random.normal(mu, data["w"] ** -0.5)}

    code = program("for (n in 1:N) target += w[n] * normal_lpdf(y[n] | mu, 1);")
    assert serially(code, DATA, trials=2, simulator=simulator).names == ["mu", "log likelihood"]


def test_a_code_for_missing_stays_in_its_cell():
    found = cases(program("for (n in 1:N) if (y[n] != -1) y[n] ~ normal(mu, 0.01);"), trials=5)
    for case in found:
        assert case.data["y"] == pytest.approx([float(case.truth["mu"])] * 2 + [-1], abs=0.05)


def test_an_invertible_transform_is_simulated_on_the_scale_of_the_data():
    code = program("z ~ normal(mu, 0.01);", prepared="vector[N] z = log(y);")
    for case in cases(code, {**DATA, "y": [1, 2, 3]}, trials=5):
        assert np.log(case.data["y"]) == pytest.approx(float(case.truth["mu"]), abs=0.05)


def test_outcomes_are_drawn_jointly_whatever_the_program_generates():
    code = program(
        "w ~ normal(mu, 1); y ~ normal(w + mu, 0.01);",
        generated="array[N] real w_ppc = normal_rng(rep_vector(mu, N), 1);",
    )
    for case in cases(code, trials=5):
        assert case.data["y"] == pytest.approx(case.data["w"] + case.truth["mu"], abs=0.05)


def test_transformed_data_follow_the_simulated_outcome():
    code = program(
        "y ~ normal(mu, 1); w ~ normal(mu + centred, 0.01);", prepared="vector[N] centred = y - mean(y);"
    )
    for case in cases(code, trials=5):
        y = case.data["y"]
        assert case.data["w"] == pytest.approx(case.truth["mu"] + y - y.mean(), abs=0.05)


def test_a_replicate_that_overflows_is_a_failed_trial_with_its_true_value():
    found = cases(program("k ~ poisson_log(mu);", prior="mu ~ normal(0, 15);"))
    # Stan's limit on the log rate.
    assert [bool(case.error) for case in found] == [case.truth["mu"] > 30 * np.log(2) for case in found]
    assert any(case.error for case in found)


def test_a_prior_with_no_forward_draws_comes_from_mcmc():
    code = program("y ~ normal(mu, 1);", prior="mu ~ normal(0, 1); mu ~ normal(2, 1);")
    with pytest.warns(WorkflowWarning, match="MCMC"):
        truths = [case.truth["mu"] for case in cases(code)]
    assert np.mean(truths) == pytest.approx(1, abs=4 * (0.5 / 400) ** 0.5)
