"""The oracle on CmdStan, for one program that holds many forms. Each rendering is one compile."""

from functools import cache

import pytest

import workflow as wf
from tests.derive.cases import load
from tests.derive.merging import merged, part_of
from tests.derive.oracle import checks
from tests.derive.running import AtPoint, at, compiled, group, parameters_of, run_text, scattered
from tests.derive.verdict import Judge, assert_from_the_prior, scored_cells, total

pytestmark = [pytest.mark.cmdstan, pytest.mark.filterwarnings("error::workflow.WorkflowWarning")]

LIKELIHOODS = [
    "01_vectorised/flattened_matrix",
    "02_loops/overwritten_local",
    "03_target/summed_local",
    "04_glm/one_row_for_all",
    "05_truncation/bound_is_a_parameter",
    "05_truncation/counts_at_both_ends",
    "06_censoring/branches",
    "07_mixtures/log_mix_of_an_array",
    "08_zeros/hurdle",
    "08_zeros/inflated",
    "09_multivariate/array_of_vectors",
    "11_series/garch",
    "11_series/threshold",
    "12_residuals/arma",
    "13_transformed/log_in_transformed_data",
    "14_data_on_the_right/measurement_read_as_a_prior",
    "15_missing/index_arrays",
    "16_user_densities/early_return",
    "17_lp_functions/prior_in_transformed_parameters",
    "19_weights/weight_first",
    "20_reduce_sum/loop_over_the_slice",
    "22_several_outcomes/one_predicts_the_other",
    "23_ragged/slices_with_a_gap",
    "26_latents/state_space",
    "27_brms/zero_inflated",
]
PRIORS = ["priors/bound_far_out", "priors/bound_is_a_parameter", "priors/ordered_identical"]
CASES = {f"c{number}_": load(name) for number, name in enumerate(LIKELIHOODS + PRIORS, start=10)}
PREFIXES = {case.name: prefix for prefix, case in CASES.items()}
CODE, DATA = merged(CASES)


@cache
def model():
    return compiled(CODE, "cmdstan")


@cache
def results():
    fit = scattered(model(), DATA, count=1)
    point = at(parameters_of(fit, model()), 0)
    printed = run_text(wf.stan_code(model()), DATA, point, engine="cmdstan")
    return fit, point, AtPoint(model(), DATA, point).replicates(), printed


@cache
def prior_draws():
    steps = group(wf.prior_predictive(model(), DATA, seed=1), "prior")
    return steps, run_text(wf.stan_code(model(), "prior"), DATA, {}, 1000, "cmdstan")


def check_likelihood(prefix):
    fit, point, replicates, printed = results()
    case, log_lik = CASES[prefix], part_of(at(group(fit, "log_likelihood"), 0), prefix)
    scored = scored_cells(fit, [prefix + name for name in case.entries])
    judge = Judge(case, part_of(point, prefix), part_of(scored, prefix))
    judge.check_log_lik(log_lik)
    if case.check != "cells" and not case.setting("priors"):
        added = case.density.by_line(judge.point)
        checks.assert_close(
            total(log_lik), sum(added[line] for line in added.keys() - case.prior_lines), case.name
        )
    judge.check_replicates(part_of(replicates, prefix))
    judge.check_text(part_of(printed, prefix), log_lik)


def test_likelihoods(subtests):
    # One test, so that parallel workers do not each wait for the compiles.
    for name in LIKELIHOODS:
        with subtests.test(name):
            check_likelihood(PREFIXES[name])


def test_priors(subtests):
    for name in PRIORS:
        for rendering, draws in zip(["steps", "printed"], prior_draws(), strict=True):
            with subtests.test(name, rendering=rendering):
                assert_from_the_prior(load(name), part_of(draws, PREFIXES[name]), rendering)
