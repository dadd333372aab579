"""The wrong results that stanli's changelog lists from 0.25 to 0.49: each is right here, or refused.

An id starts with the version that fixed the bug. Many of these bugs were introduced after 0.24.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import erfc

import numpy as np
import pytest
from scipy import special, stats

from tests.engines import test_containers
from tests.engines.blocks import BLOCKS, DATA, POINTS, M, P, S, Y, Z, assert_gradient, assert_values, evaluate
from tests.engines.programs import embedded
from workflow.engines import Inputs, UnsupportedError
from workflow.errors import WorkflowError

# A second overload keeps stanc from inlining a function, which leaves that to stanli.
FUNCTIONS = (
    test_containers.FUNCTIONS
    + """
    real find_step(real x) {
      int i = 1;
      while (i <= 3) { if (x < i - 2) return i * x; i += 1; }
      return 4 * x;
    }
    real partial_sum(vector v) {
      vector[4] w = rep_vector(0, 4);
      for (n in 1:4) { w[n] = v[n]; if (n == 3) return sum(w); }
      return -1;
    }
    real heavy_lpdf(real v) { return cauchy_lupdf(0.5 | 1, 2); }
    real heavy_lpdf(vector v) { return 0; }
    real factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
    real is_unset(int n) { real zero; return is_nan(zero); }
    real is_unset(real n) { return 0; }
    real tail_lpdf(data array[] real values, int first, int last, real x) {
      return normal_lpdf(values | x, 1);
    }
"""
)
# Statements that compute s, and s as a function of x.
VALUES = {
    "0.25-int_array_filled_by_row": test_containers.CASES["int_rows"],
    "0.25-store_after_a_read_in_a_long_loop": test_containers.CASES["data_buffer"],
    "0.25-dims_of_an_empty_array": ("array[zero] vector[4] a; s = x * size(dims(a));", lambda x: x),
    "0.26-unconstrain_with_an_infinite_bound": (
        "s = lower_bound_unconstrain(x, negative_infinity());",
        lambda x: x,
    ),
    "0.26-density_of_no_ints": ("array[zero] int e; s = x + poisson_lpmf(e | exp(x));", lambda x: x),
    "0.27-return_inside_while": ("s = find_step(x);", lambda x: x * (3 if x > 0 else 2)),
    "0.27-multi_gp_not_square": (
        "s = multi_gp_lpdf(M * x | S, [1, 1]');",
        lambda x: stats.multivariate_normal.logpdf(M * x, cov=S).sum(),
    ),
    "0.27-uninitialized_local_reuses_a_name": (
        "{ real m = 1; s += m; } if (x > 0) { real m; m = 5 * x; s += m; }",
        lambda x: 1 + 5 * max(x, 0),
    ),
    "0.28.1-vectorized_student_t_lccdf": test_containers.CASES["student_t_tails"],
    "0.29-lupdf_inside_a_normalized_density": (
        "if (x < 5) s = x * heavy_lpdf(x |);",
        lambda x: x * stats.cauchy.logpdf(0.5, 1, 2),
    ),
    "0.29-break_after_continue": ("for (i in 1:4) { s += x; if (x < 5) continue; break; }", lambda x: 4 * x),
    "0.29-recursion_on_a_loop_counter": (
        "int n = 1; while (n < 4) { n += 1; s += factorial(n) * x; }",
        lambda x: 32 * x,
    ),
    "0.29-copy_of_a_reassigned_variable": test_containers.CASES["vector_swap"],
    "0.29-size_of_an_array_assigned_in_a_branch": (
        "array[0] real a; if (x < 9) { a = {1.0, 2}; s = 0.5 * size(a) > 0.7 ? x : 0; }",
        lambda x: x,
    ),
    "0.31-local_unassigned_in_one_branch": (
        "real u; if (x > 0) u = 2; s = is_nan(u) ? 5 : u;",
        lambda x: 2 if x > 0 else 5,
    ),
    "0.31-dropped_assignment": test_containers.CASES["copy_between_stores"],
    "0.31-overlapping_slices": test_containers.CASES["shifted_slice"],
    "0.31-array_of_length_scales": (
        "s = gp_exp_quad_cov(P, 1, {exp(x), 2})[1, 2];",
        lambda x: np.exp(-0.5 * np.sum(((P[0] - P[1]) / [np.exp(x), 2]) ** 2)),
    ),
    "0.31-loop_carries_a_size": (
        """for (g in 1:40) {
          int size_now = 1;
          int size_next = 1;
          int size_later = 1;
          for (j in 1:4) {
            if (j < x + 9) { vector[size_now] v = rep_vector(x, size_now); s += sum(v); }
            size_now = size_next;
            size_next = size_later;
            size_later += 1;
          }
        }""",
        lambda x: 200 * x,
    ),
    "0.31-integer_error_in_a_branch_not_taken": ("if (x > 9) s = 5 %/% zero; s += x;", lambda x: x),
    "0.32-function_local_named_like_data": ("s = x * is_unset(1);", lambda x: x),
    "0.32-sum_under_a_branch_that_never_runs": (
        """for (n in 1:40) {
          real m;
          if (x > z[n]) m = x; else m = 0;
          if (zero) s += normal_lpdf(z[n] | m, 1);
        }
        s += x;""",
        lambda x: x,
    ),
    "0.33-same_value_stored_in_every_row": test_containers.CASES["invariant_store"],
    "0.33-bernoulli_logit_tail": (
        "s = 1e6 * bernoulli_logit_lpmf(1 | 15 + x);",
        lambda x: 1e6 * special.log_expit(15 + x),
    ),
    "0.33-expm1_near_zero": ("s = 1e10 * expm1(1e-10 * x);", lambda x: 1e10 * np.expm1(1e-10 * x)),
    "0.33-branch_that_switches_between_evaluations": (
        "for (n in 1:40) { real t; if (x > 0.01 * z[n]) t = x * x; else t = exp(x); s += t; }",
        lambda x: 40 * (x * x if x > 0 else np.exp(x)),
    ),
    "0.33-logistic_tail_at_infinity": (
        "s = x + exp(logistic_lcdf([negative_infinity(), 1]' | 0, 1));",
        lambda x: x,
    ),
    "0.33-foreach_over_an_array_of_vectors": test_containers.CASES["foreach_vectors"],
    "0.35-loop_writes_its_lower_bound": (
        """array[4] int a = {1, 1, 1, 1};
        vector[4] v = rep_vector(0, 4);
        for (n in a[1]:4) { a[n] = k[n]; v[n] = y[n] * x; }
        s = sum(v);""",
        lambda x: 2.5 * x,
    ),
    "0.35-return_from_a_vectorized_loop": ("s = partial_sum(y * x);", lambda x: 2 * x),
    "0.35-vectorized_loop_reads_its_local": (
        "vector[4] v; for (n in 1:4) { real t = y[n] * x; v[n] = t; } s = sum(v);",
        lambda x: 2.5 * x,
    ),
    "0.35-product_with_a_log_matrix": (
        "s = sum(S * log(S * exp(x)));",
        lambda x: np.sum(S @ (np.log(S) + x)),
    ),
    "0.35-slice_indexed_again": ("s = x * sum(z[2:9][2:3]);", lambda x: x * Z[2:4].sum()),
    "0.39-cumulative_sum_read_twice": (
        "vector[4] c = cumulative_sum(y * x); s = dot_self(c) + c[3];",
        lambda x: np.sum(np.cumsum(Y * x) ** 2) + 2 * x,
    ),
    "0.39-same_operand_twice": (
        "real a = exp(x); s = lbeta(a, a);",
        lambda x: special.betaln(*[np.exp(x)] * 2),
    ),
    "0.42-signed_zero": ("s = x * atan2(-0.0 * abs(x) + 0.0, -1);", lambda x: x * np.pi),
    "0.47-weibull_loglogistic_frechet_pareto": (
        """s = weibull_lpdf(2 | exp(x), 3) + loglogistic_lpdf(2 | 3, exp(x)) + frechet_lpdf(2 | exp(x), 3)
            + pareto_lcdf(4 | exp(x), 3);""",
        lambda x: (
            sum(f.logpdf(2, np.exp(x), scale=3) for f in (stats.weibull_min, stats.fisk, stats.invweibull))
            + stats.pareto.logcdf(4, 3, scale=np.exp(x))
        ),
    ),
    "0.47-wishart_and_lkj_constants": (
        """s = wishart_lpdf(S | 4 + x, diag_matrix([1, 2, 3]'));
        s += lkj_corr_lpdf([[1, 0.3], [0.3, 1]] | exp(x));""",
        lambda x: (
            stats.wishart.logpdf(S, 4 + x, np.diag([1, 2, 3]))
            + stats.beta.logpdf(0.3, np.exp(x), np.exp(x), loc=-1, scale=2)
        ),
    ),
    "0.47-exp_mod_normal_cdf": (
        "s = exp_mod_normal_lcdf(0 | x, 1, 2);",
        lambda x: stats.exponnorm.logcdf(0, 0.5, x),
    ),
    "0.47-normal_lcdf_with_a_huge_scale": (
        "s = x * normal_lcdf(1e301 | 0, 1e301);",
        lambda x: x * np.log(erfc(-(0.5**0.5)) / 2),
    ),
    "0.48-logit_at_its_bounds": ("s = x * (logit(zero) < -1e308 && logit(1 - zero) > 1e308);", lambda x: x),
    "0.48-tiny_length_scale": ("s = x * sum(gp_matern32_cov({0.0, 1}, 2, 1e-100));", lambda x: 8 * x),
    "0.49-neg_binomial_2_upper_tail": (
        "s = x * neg_binomial_2_lccdf(6 | 2, 5);",
        lambda x: x * stats.nbinom.logsf(6, 5, 5 / 7),
    ),
}
# Model blocks, and their log density up to a constant.
DENSITIES = {
    "0.26-multi_student_t_constants": (
        "y[1:3] ~ multi_student_t(4 + x, rep_vector(x, 3), S);",
        lambda x: stats.multivariate_t.logpdf(Y[:3], [x] * 3, S, df=4 + x),
    ),
    "0.27-wishart_and_multinomial_constants": (
        "S ~ inv_wishart(4 + x, diag_matrix([1, 2, 3]')); k ~ multinomial(softmax(x * y));",
        lambda x: (
            stats.invwishart.logpdf(S, 4 + x, np.diag([1, 2, 3]))
            + stats.multinomial.logpmf(DATA["k"], 10, special.softmax(x * Y))
        ),
    ),
    "0.27-density_used_only_through_reduce_sum": (
        "target += reduce_sum(tail_lupdf, to_array_1d(y), 1, x);",
        lambda x: stats.norm.logpdf(Y, x).sum(),
    ),
    "0.27-lp_function_in_a_branch": ("if (x > 0) add_lp(x * x);", lambda x: max(x, 0) ** 2),
    "0.27-lp_function_with_an_early_return": ("add_positive_lp(x * 3);", lambda x: 3 * max(x, 0)),
    "0.29-lp_call_in_a_condition": ("if (added_lp(x) > 0) target += 1;", lambda x: x + (x > 0)),
    "0.31-term_added_twice": (
        "for (n in 1:40) { real lp = normal_lpdf(z[n] | x, 1); target += lp; target += lp; }",
        lambda x: 2 * stats.norm.logpdf(Z, x).sum(),
    ),
    "0.31-condition_of_two_returns_evaluated_twice": ("target += sign_lp(x);", lambda x: x + np.sign(x)),
    "0.32-density_moved_before_a_read_of_target": (
        "for (n in 1:4) { target += normal_lpdf(y[n] | x, 1); halve_lp(); }",
        lambda x: stats.norm.logpdf(Y, x) @ [1 / 16, 1 / 8, 1 / 4, 1 / 2],
    ),
    "0.32-target_under_a_branch_that_never_runs": (
        "for (n in 1:40) if (x > z[n]) { if (zero) target += x; } target += x;",
        lambda x: x,
    ),
}
DENSITY_FUNCTIONS = """
    void add_lp(real term) { target += term; }
    void add_positive_lp(real term) { if (term < 0) return; target += term; }
    real added_lp(real term) { target += term; return term; }
    real sign_lp(real x) { if (added_lp(x) > 0) return 1; else return -1; }
    void halve_lp() { target += -target() / 2; }
"""
# Statements on which Stan throws.
ERRORS = {
    "0.26-assignment_of_the_wrong_size": "vector[3] v = y * x; s = sum(v);",
    "0.26-bounds_in_the_wrong_order": "s = lower_upper_bound_constrain(x, 2, 1);",
    "0.26-negative_multiplier": "s = offset_multiplier_constrain(x, 0, -1);",
    "0.28.1-nonempty_array_assigned_to_an_empty_one": "array[2, 0] real a; a = {{x}, {x}, {x}}; s = size(a);",
    "0.29-unused_assignment_of_the_wrong_size": "vector[3] v; v = y * x; s = x;",
    "0.31-density_of_a_vector_of_size_1": "s = normal_lpdf(y[1:1] | y * x, 1);",
    "0.31-slice_past_the_end": "s = x + sum(y[6:]);",
    "0.31-mean_of_an_empty_variable": "vector[zero] e; s = x + mean(e);",
    "0.31-mean_of_an_empty_slice": "s = x + mean(y[1:zero]);",
    "0.31-fatal_error": 'fatal_error("stop");',
}
# Generated quantities, and others that draw the same random numbers.
RANDOM_DRAWS = {
    "0.29-draw_in_a_conjunction": (
        "real s = 0; if (is_positive_rng() && is_positive_rng()) s = 1; s += normal_rng(0, 1);",
        """real s = 0;
        real first = normal_rng(0, 1);
        if (first > 0) { real second = normal_rng(0, 1); if (second > 0) s = 1; }
        s += normal_rng(0, 1);""",
    ),
}


@pytest.mark.parametrize("case", VALUES)
def test_value_is_right_or_refused(case):
    body, compute_expected = VALUES[case]
    for block in BLOCKS:
        with suppress(UnsupportedError):
            assert_values(body, block, compute_expected, FUNCTIONS)


@pytest.mark.parametrize("case", VALUES | DENSITIES)
def test_gradient_is_right_or_refused(case):
    with suppress(UnsupportedError):
        assert_gradient(*(VALUES | DENSITIES)[case], FUNCTIONS + DENSITY_FUNCTIONS)


@pytest.mark.parametrize("case", DENSITIES)
def test_density_is_right_or_refused(case):
    body, compute_expected = DENSITIES[case]
    with suppress(UnsupportedError):
        difference = np.diff(evaluate(body, "model", FUNCTIONS + DENSITY_FUNCTIONS))
        np.testing.assert_allclose(difference, np.diff([compute_expected(x) for x in POINTS]), rtol=1e-11)


@pytest.mark.parametrize("block", ["transformed_data", "model", "generated_quantities"])
@pytest.mark.parametrize("case", ERRORS)
def test_an_error_gives_no_finite_value(case, block):
    with suppress(WorkflowError):
        assert not np.isfinite(evaluate(ERRORS[case], block)).any()


@pytest.mark.parametrize("case", RANDOM_DRAWS)
def test_random_draws_are_in_source_order_or_refused(case):
    def simulate(statements):
        program = embedded(f"""functions {{ int is_positive_rng() {{ return normal_rng(0, 1) > 0; }} }}
            generated quantities {{ {statements} }}""")
        return program.simulate(Inputs({}), count=20, seed=1).values["s"]

    statements, equivalent_statements = RANDOM_DRAWS[case]
    expected = simulate(equivalent_statements)
    with suppress(UnsupportedError):
        np.testing.assert_array_equal(simulate(statements), expected)


def test_0_28_unused_draw_changes_no_distribution():
    # stanli skips the unused draw, so its numbers differ from CmdStan's for the same seed.
    program = embedded(
        "generated quantities { { real unused = normal_rng(5, 1); } real s = std_normal_rng(); }"
    )
    draws = program.simulate(Inputs({}), count=2000, seed=1).values["s"]
    assert stats.kstest(draws, stats.norm.cdf).pvalue > 1e-6


PROGRAMS = {
    "0.25-generated_quantities_fail_at_every_probe": (
        """generated quantities {
          real s = x;
          if (abs(x) < 20) reject("too small");
          s += size(y[1:1 + (x > 0)]) - 2;
        }""",
        lambda x: x,
    ),
    "0.26-target_in_transformed_parameters": (
        "transformed parameters { real s = x + target(); } model { x ~ normal(0, 1); }",
        lambda x: x,
    ),
    "0.27-output_after_one_of_size_0": (
        "generated quantities { vector[zero] nothing; real constant = 3; real s = x * constant; }",
        lambda x: 3 * x,
    ),
    "0.28.1-output_named_like_a_model_local": (
        """model { vector[zero + 2] v = y[1:2]; }
        generated quantities { vector[zero + 4] v = y; real s = x * v[3]; }""",
        lambda x: 2 * x,
    ),
}


@pytest.mark.parametrize("case", PROGRAMS)
def test_output_is_right_or_refused(case):
    blocks, compute_expected = PROGRAMS[case]
    program = embedded(f"data {{ vector[4] y; int zero; }} parameters {{ real x; }} {blocks}")
    with suppress(UnsupportedError):
        values = program.generate(Inputs(DATA), {"x": np.array([30.0])}, count=1, seed=1).values
        assert values["s"] == [compute_expected(30)]


def test_0_32_unconstrain_on_a_new_thread():
    program = embedded("parameters { cholesky_factor_corr[2] L; } model { L ~ lkj_corr_cholesky(2); }")
    factors = {"L": np.array([[[1, 0], [0.6, 0.8]], [[1, 0], [0, 1]]])}
    with ThreadPoolExecutor(1) as pool:
        log_densities = pool.submit(program.log_density, Inputs({}), factors).result()
    # The density is 1 - r^2, and so is the Jacobian of tanh.
    assert -np.diff(log_densities) == pytest.approx(2 * np.log(0.64))
