"""Each workaround for a wrong result: a program is right with it, and fails verification without it."""

import pytest
from scipy import stats

from tests.engines import test_containers, test_stanli_changelog
from tests.engines.blocks import M, assert_values, evaluate
from tests.engines.programs import embedded
from workflow.engines import Inputs, VerificationError
from workflow.engines.embedded import backend, parts
from workflow.errors import WorkflowError

FUNCTIONS = test_stanli_changelog.FUNCTIONS + test_stanli_changelog.DENSITY_FUNCTIONS
CONTAINERS, VALUES = test_containers.CASES, test_stanli_changelog.VALUES
DENSITIES = test_stanli_changelog.DENSITIES
# The pass, the block, the statements that compute s, and s as a function of x.
CASES = [
    ("supply_gp_kernels", "model", *VALUES["0.31-array_of_length_scales"]),
    ("supply_missing_functions", "model", *VALUES["0.27-multi_gp_not_square"]),
    (
        "write_out_truncations",
        "model",
        "y ~ normal(0, 1) T[x - 2, ];",
        lambda x: -4 * stats.norm.logsf(x - 2),
    ),
    ("reflect_student_t_tails", "transformed_data", *CONTAINERS["student_t_tails"]),
    (
        "index_foreach_loops",
        "transformed_data",
        "for (a in y * x) for (b in y + 1) s += a * b;",
        lambda x: 2.5 * x * 6.5,
    ),
    (
        "rename_reused_locals",
        "generated_quantities",
        "{ real t = y[1]; s += t; } if (x > 0) { real t = y[2]; if (t < 0) s += 2; }",
        lambda x: 1 + 2 * (x > 0),
    ),
    ("copy_data_buffers", "model", *CONTAINERS["data_buffer"]),
    ("copy_overwritten_variables", "model", *CONTAINERS["shifted_slice"]),
    ("copy_overwritten_variables", "model", *CONTAINERS["history_of_states"]),
    ("copy_overwritten_variables", "transformed_parameters", *CONTAINERS["vector_swap"]),
    ("copy_overwritten_variables", "generated_quantities", *CONTAINERS["scalar_swap"]),
    ("copy_repeated_terms", "model", *DENSITIES["0.31-term_added_twice"]),
    ("complete_row_indices", "transformed_data", *CONTAINERS["int_rows"]),
    ("rewrite_invariant_stores", "model", *CONTAINERS["invariant_store"]),
    ("initialize_loop_targets", "model", *DENSITIES["0.32-target_under_a_branch_that_never_runs"]),
    (
        "pass_by_value",
        "generated_quantities",
        "s = x + subtract_first([normal_rng(0, 1)]');",
        lambda x: x,
    ),
    ("return_outside_loops", "model", *VALUES["0.27-return_inside_while"]),
    ("return_outside_loops", "model", *DENSITIES["0.27-lp_function_with_an_early_return"]),
    (
        "forget_overwritten_constants",
        "model",
        "real r = 0; if (x > 0) r = 2; if (r == 2) s = 1;",
        lambda x: float(x > 0),
    ),
]
FUNCTIONS += "real subtract_first(vector v) { return v[1] - v[1]; }"
# These prevent a crash, a hang, a refusal or a slow run, which other tests cover.
OTHER_PASSES = {
    "guard",
    "drop_unused_functions",
    "limit_while_loops",
    "defer_mixed_branches",
    "branch_on_random_choices",
}


def test_every_pass_is_listed():
    assert {apply_pass.__name__ for apply_pass in parts.PASSES} == {case[0] for case in CASES} | OTHER_PASSES


@pytest.mark.parametrize(
    ("name", "block", "body", "compute_expected"), CASES, ids=[case[0] for case in CASES]
)
def test_verification_catches_the_bug_that_a_pass_avoids(name, block, body, compute_expected, monkeypatch):
    assert_values(body, block, compute_expected, FUNCTIONS)
    passes = tuple(apply_pass for apply_pass in parts.PASSES if apply_pass.__name__ != name)
    monkeypatch.setattr(parts, "PASSES", passes)
    with pytest.raises(VerificationError):
        evaluate(body, block, FUNCTIONS)


def test_transposed_data_are_refused_without_check_shapes(monkeypatch):
    monkeypatch.setattr(backend, "check_shapes", lambda program, data: program)
    with pytest.raises(WorkflowError, match="shape"):
        embedded("data { matrix[2, 3] M; } generated quantities { real s = M[1, 2]; }").simulate(
            Inputs({"M": M.T}), count=1, seed=1
        )
