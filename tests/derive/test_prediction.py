"""Predictions on new data keep what the fit computed from the training rows, or are refused."""

import numpy as np
import pytest

import workflow as wf
from tests.derive.running import compiled, group, scattered

X = np.array([1.0, 2.0, 4.0, 8.0, 5.0])
TRAINING = {"N": 5, "x": X, "y": [0.3, -0.8, 1.9, 0.1, 1.2]}
GRIDS = {"longer": np.linspace(10, 30, 7), "as_long": X[::-1] * 3 + 7, "one_row": np.array([12.0])}
# With so little noise, a prediction shows the predictor that it was made from.
NOISE = 1e-7


def program(prepare="", predictor="z", functions="", parameters="", local=""):
    return f"""
        functions {{ {functions} }}
        data {{ int N; vector[N] x; vector[N] y; }}
        transformed data {{ {prepare} }}
        parameters {{ real<lower=1, upper=2> b; }}
        transformed parameters {{ {parameters} }}
        model {{ {local} y ~ normal(b * ({predictor}), {NOISE}); }}"""


def centred(new):
    return new - X.mean()


def standardised(new):
    return centred(new) / X.std(ddof=1)


KEPT = {
    "no_summary": (program(predictor="log(x)"), np.log),
    "inline": (program(predictor="(x - mean(x)) / sd(x)"), standardised),
    "transformed_data": (program("vector[N] z = (x - mean(x)) / sd(x);"), standardised),
    "named": (program("real m = mean(x); real s = sd(x); vector[N] z = (x - m) / s;"), standardised),
    "of_a_transform": (
        program("vector[N] l = log(x); vector[N] z = l - mean(l);"),
        lambda new: np.log(new) - np.log(X).mean(),
    ),
    "range": (program(predictor="(x - min(x)) / (max(x) - min(x))"), lambda new: (new - 1) / 7),
    "row_by_row": (program("vector[N] z; for (i in 1:N) z[i] = x[i] - mean(x);"), centred),
    "sum_over_size": (program("real m = sum(x) / N; vector[N] z = x - m;"), centred),
    "summed_in_a_loop": (
        program("real m = 0; for (i in 1:N) m += x[i]; m /= N; vector[N] z = x - m;"),
        centred,
    ),
    "as_brms_does": (
        program(
            "matrix[N, 2] X = append_col(rep_vector(1, N), x); matrix[N, 1] Xc; vector[1] means_X;"
            "for (i in 2:2) { means_X[i - 1] = mean(X[, i]); Xc[, i - 1] = X[, i] - means_X[i - 1]; }",
            "Xc[, 1]",
        ),
        centred,
    ),
    "in_transformed_parameters": (program(parameters="vector[N] z = x - mean(x);"), centred),
    "in_a_local": (program(local="real m = mean(x); vector[N] z = x - m;"), centred),
    "summary_from_a_function": (
        program(
            "real m = middle(x); vector[N] z = x - m;", functions="real middle(vector v) { return mean(v); }"
        ),
        centred,
    ),
}
KEPT_OR_REFUSED = {
    "in_two_steps": (program("vector[N] z = x - mean(x); z = z / sd(z);"), standardised),
    "inline_sum": (program(predictor="x - sum(x) / N"), centred),
    "inline_sum_over_rows": (program(predictor="x - sum(x) / rows(x)"), centred),
    "function": (
        program(predictor="centre(x)", functions="vector centre(vector v) { return v - mean(v); }"),
        centred,
    ),
    "function_with_a_loop": (
        program(
            "vector[N] z = centre(x);",
            functions="vector centre(vector v) { real m = 0; for (i in 1:rows(v)) m += v[i]; "
            "return v - m / rows(v); }",
        ),
        centred,
    ),
    "function_with_a_product": (
        program(predictor="unit(x)", functions="vector unit(vector v) { return v / sqrt(v' * v); }"),
        lambda new: new / np.linalg.norm(X),
    ),
    "function_of_a_cell": (
        program(predictor="from_start(x)", functions="vector from_start(vector v) { return v - v[1]; }"),
        lambda new: new - X[0],
    ),
    "first_row": (program(predictor="x - x[1]"), lambda new: new - X[0]),
    "last_row": (program("vector[N] z = x / x[N];"), lambda new: new / X[-1]),
    "named_first_row": (program("real start = x[1]; vector[N] z = x - start;"), lambda new: new - X[0]),
    "median": (program("vector[N] z = x - sort_asc(x)[(N + 1) %/% 2];"), lambda new: new - 4),
    "norm": (program(predictor="x / sqrt(dot_self(x))"), lambda new: new / np.linalg.norm(X)),
    "inner_product": (program(predictor="x / (x' * x)"), lambda new: new / (X @ X)),
    "local_loop": (program(local="real m = 0; for (i in 1:N) m += x[i] / N; vector[N] z = x - m;"), centred),
    "for_each": (
        program(local="real m = 0; for (e in x) m += e; vector[N] z = x / m;"),
        lambda new: new / 20,
    ),
    "while_loop": (
        program(local="real m = 0; int i = 1; while (i <= N) { m += x[i]; i += 1; } vector[N] z = x / m;"),
        lambda new: new / 20,
    ),
    "loop_to_rows": (
        program(local="real m = 0; for (i in 1:rows(x)) m += x[i]; vector[N] z = x / m;"),
        lambda new: new / 20,
    ),
    "running_maximum": (
        program(local="real m = 0; for (i in 1:N) if (x[i] > m) m = x[i]; vector[N] z = x / m;"),
        lambda new: new / 8,
    ),
    "sum_inside_the_row_loop": (
        program("vector[N] z; for (i in 1:N) { real m = 0; for (j in 1:N) m += x[j]; z[i] = x[i] / m; }"),
        lambda new: new / 20,
    ),
    "counted": (
        program("int high = 0; for (i in 1:N) high += x[i] > 3; vector[N] z = x - high;"),
        lambda new: new - 3,
    ),
    "of_a_predictor_with_parameters": (
        program(local="vector[N] e = b * x; vector[N] z = (e - mean(e)) / b;"),
        centred,
    ),
    "summed_with_parameters": (
        program(local="real m = 0; for (i in 1:N) m += b * x[i]; vector[N] z = b * x / m;"),
        lambda new: new / 20,
    ),
    "name_used_twice": (program("real m = mean(x); vector[N] z = x - m; m = sd(x); z /= m;"), standardised),
    "size_under_another_name": (program("int n = N; vector[n] z = x; z -= mean(z);"), centred),
    "sized_by_rows": (program("vector[rows(x)] z = x; z -= sum(z) / 5;"), centred),
    "part_of_the_rows": (program(predictor="x - mean(x[1:1])"), lambda new: new - X[0]),
    "as_an_array": (program(predictor="x - mean(to_array_1d(x))"), centred),
    "size_as_a_number": (program("real n = N; vector[N] z = x / n;"), lambda new: new / 5),
    "root_of_the_size": (program(predictor="x / sqrt(N)"), lambda new: new / 5**0.5),
    "softmax": (program(predictor="softmax(x / 10)"), lambda new: np.exp(new / 10) / np.exp(X / 10).sum()),
}


def fitted(code, data=TRAINING):
    return scattered(compiled(code), data, generate=False)


def assert_predicts(fit, grid, expected):
    predictions = group(wf.posterior_predictive(fit, {"x": grid}, seed=1), "predictions")["y"]
    slopes = group(fit, "posterior")["b"]
    np.testing.assert_allclose(predictions, slopes[:, None] * expected(grid), atol=10 * NOISE)


@pytest.mark.parametrize("name", KEPT)
def test_a_training_summary_is_kept(name):
    code, expected = KEPT[name]
    fit = fitted(code)
    for grid in GRIDS.values():
        assert_predicts(fit, grid, expected)


@pytest.mark.parametrize("grid", ["longer", "as_long"])
@pytest.mark.parametrize("name", KEPT_OR_REFUSED)
def test_a_summary_is_never_recomputed_on_the_new_rows(name, grid):
    code, expected = KEPT_OR_REFUSED[name]
    try:
        assert_predicts(fitted(code), GRIDS[grid], expected)
    except wf.DerivationError as refusal:
        assert "Cannot predict on new data: <code>, line" in str(refusal)


def test_a_saved_fit_predicts_alike(tmp_path):
    code, expected = KEPT["as_brms_does"]
    wf.save(fitted(code), tmp_path / "fit.nc")
    assert_predicts(wf.load(tmp_path / "fit.nc"), GRIDS["longer"], expected)


def test_the_fit_is_left_as_it_was_and_a_seed_repeats():
    fit = fitted(KEPT["inline"][0])
    first, again, other = (
        wf.posterior_predictive(fit, {"x": GRIDS["longer"]}, seed=seed) for seed in (1, 1, 2)
    )
    assert "predictions" not in fit.children
    assert first["predictions"].equals(again["predictions"])
    assert not first["predictions"].equals(other["predictions"])
    np.testing.assert_array_equal(first["predictions_constant_data"]["x"], GRIDS["longer"])


def test_covariates_with_a_size_of_their_own_keep_their_mean():
    code = f"""
        data {{ int N; int G; vector[G] u; array[N] int g; vector[N] y; }}
        parameters {{ real<lower=1, upper=2> b; }}
        model {{ vector[G] z = u - mean(u); y ~ normal(b * z[g], {NOISE}); }}"""
    fit = fitted(code, {"u": [1, 3], "g": [1, 2, 2], "y": [0, 1, 2]})
    predicted = wf.posterior_predictive(fit, {"u": [10, 20, 60], "g": [3, 1]}, seed=1)
    expected = group(fit, "posterior")["b"][:, None] * [58, 8]
    np.testing.assert_allclose(group(predicted, "predictions")["y"], expected, atol=10 * NOISE)


def test_group_means_keep_their_training_values():
    code = f"""
        data {{ int N; array[N] int g; vector[N] x; vector[N] y; }}
        transformed data {{
          vector[2] total = rep_vector(0, 2);
          array[2] int members = {{0, 0}};
          for (i in 1:N) {{ total[g[i]] += x[i]; members[g[i]] += 1; }}
          vector[N] z;
          for (i in 1:N) z[i] = x[i] - total[g[i]] / members[g[i]];
        }}
        parameters {{ real<lower=1, upper=2> b; }}
        model {{ y ~ normal(b * z, {NOISE}); }}"""
    fit = fitted(code, TRAINING | {"g": [1, 1, 2, 2, 2]})
    predicted = wf.posterior_predictive(fit, {"x": [10, 20], "g": [2, 1]}, seed=1)
    expected = group(fit, "posterior")["b"][:, None] * [10 - 17 / 3, 20 - 1.5]
    np.testing.assert_allclose(group(predicted, "predictions")["y"], expected, atol=10 * NOISE)


def test_an_outcome_on_the_log_scale_is_predicted_on_its_own():
    code = f"""
        data {{ int N; vector[N] x; vector<lower=0>[N] y; }}
        transformed data {{ vector[N] log_y = log(y); }}
        parameters {{ real<lower=1, upper=2> b; }}
        model {{ log_y ~ normal(b * (x - mean(x)), {NOISE}); }}"""
    fit = fitted(code, TRAINING | {"y": X})
    predicted = group(wf.posterior_predictive(fit, {"x": [3, 6]}, seed=1), "predictions")["y"]
    np.testing.assert_allclose(
        np.log(predicted), group(fit, "posterior")["b"][:, None] * [-1, 2], atol=10 * NOISE
    )


SERIES = f"""
    data {{ int N; vector[N] y; }}
    parameters {{ real<lower=1, upper=2> b; }}
    model {{ for (i in 2:N) y[i] ~ normal(b * y[i - 1], {NOISE}); }}"""


def test_a_new_series_grows_from_its_own_start():
    fit = fitted(SERIES, {"y": X})
    predicted = group(wf.posterior_predictive(fit, {"y": [3, 0, 0]}, seed=1), "predictions")["y"]
    np.testing.assert_allclose(predicted, 3 * group(fit, "posterior")["b"][:, None] ** [0, 1, 2], atol=1e-5)


def test_a_new_series_needs_its_start():
    with pytest.raises(wf.DataError, match="Give y"):
        wf.posterior_predictive(fitted(SERIES, {"y": X}), {"N": 3})


@pytest.mark.parametrize("grid", ["longer", "as_long"])
def test_a_latent_for_each_training_row_is_not_lent_to_new_rows(grid):
    code = """
        data { int N; array[N] real x; vector[N] y; }
        parameters { vector[N] z; }
        model {
          z ~ std_normal();
          y ~ normal(cholesky_decompose(add_diag(gp_exp_quad_cov(x, 1, 1), 0.1)) * z, 1);
        }"""
    with pytest.raises(wf.DerivationError, match="Cannot predict on new data"):
        wf.posterior_predictive(fitted(code), {"x": GRIDS[grid]})


def test_a_covariate_of_the_old_length_is_not_reused():
    code = program(predictor="x + w").replace("vector[N] y;", "vector[N] w; vector[N] y;")
    with pytest.raises(wf.DataError, match=r"\bw\b"):
        wf.posterior_predictive(fitted(code, TRAINING | {"w": X}), {"x": GRIDS["longer"]})
