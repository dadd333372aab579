"""K-fold cross-validation, against exact held-out densities."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.refits import exact

# Four times the Monte Carlo error at which an estimate is taken as precise.
TOLERANCE = 0.2
SHORT = {"chains": 2, "warmup": 200, "draws": 500}
SCHOOL = np.array([1, 2, 3, 1, 2, 3, 1, 2, 1])
SCORES = np.array([1.9, -1.2, 0.3, 2.4, -0.6, 0.1, 1.4, -1.8, 2.2])
pytestmark = pytest.mark.filterwarnings("error::workflow.WorkflowWarning")


@pytest.fixture(scope="module")
def grouped():
    return exact.fit(exact.GROUPED, {"school": SCHOOL, "J": 3, "y": SCORES})


def test_folds_of_observations(regression, executor):
    found = wf.kfold(regression, 3, scale="deviance", executor=executor)
    assert sorted(np.bincount(found.folds)[1:]) == [2, 3, 3]
    expected = exact.held_out(exact.Y, exact.REGRESSION_COVARIANCE, found.folds)
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)
    assert found.estimate == -2 * found.elpd
    assert "3 folds" in str(found)


def test_the_result_depends_on_the_seed_and_not_on_the_workers(regression, executor):
    here, in_processes = wf.kfold(regression, 2, executor=executor), wf.kfold(regression, 2)
    np.testing.assert_array_equal(here.pointwise, in_processes.pointwise)
    other = wf.kfold(regression, 2, seed=1, executor=executor)
    with pytest.raises(wf.WorkflowError, match="different folds"):
        wf.compare({"a": here, "b": other})
    with pytest.raises(wf.WorkflowError, match="result of kfold, in a comparison by loo"):
        wf.compare({"a": here}, ic="loo")


def test_whole_groups_are_held_out(grouped, executor):
    found = wf.kfold(grouped, groups="school", executor=executor)
    covariance = 1 + 0.49 * (SCHOOL[:, None] == SCHOOL) + np.eye(9)
    np.testing.assert_allclose(found.pointwise, exact.held_out(SCORES, covariance, SCHOOL), atol=TOLERANCE)
    assert found.k == 3
    totals = np.bincount(SCHOOL, found.pointwise)[1:]
    assert found.se == pytest.approx(np.sqrt(3) * totals.std(ddof=1))

    by_label = wf.kfold(grouped, groups=np.array(list("zab"))[SCHOOL - 1], executor=executor)
    np.testing.assert_array_equal(by_label.pointwise, found.pointwise)
    table = wf.compare({"a": found, "b": replace(found, pointwise=found.pointwise - 1)})
    assert table.select("diff", "dse").row(1) == pytest.approx((-9, np.sqrt(3) * np.std([4, 3, 2], ddof=1)))


def test_rows_label_the_scored_cells_of_a_table(executor):
    code = """
        data { int I; int J; array[I, J] real y; }
        parameters { real mu; }
        model {
          mu ~ std_normal();
          for (j in 1:J) for (i in 1:I) if (y[i, j] != -99) y[i, j] ~ normal(mu, 1);
        }"""
    y = np.array([[0.4, -99], [1.5, 2.2], [-0.7, 0.1]])
    found = wf.kfold(exact.fit(code, {"y": y}, **SHORT), groups=["a", "b", "a"], executor=executor)
    assert found.groups.tolist() == [1, 2, 2, 1, 1]
    expected = exact.held_out(y[y != -99], 1 + np.eye(5), found.groups)
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)


def test_the_other_outcome_stays_in_the_fit(executor):
    code = """
        data { vector[3] u; vector[2] v; }
        parameters { real mu; }
        model { mu ~ std_normal(); u ~ normal(mu, 1); log(v) ~ normal(mu, 1); }"""
    u, v = np.array([2.0, 2.5, 3.1]), np.array([3.0, 20.0])
    found = wf.kfold(exact.fit(code, {"u": u, "v": v}, **SHORT), outcome="v", executor=executor)
    expected = exact.held_out(np.r_[u, np.log(v)], 1 + np.eye(5))[3:] - np.log(v)
    assert found.labels == ["v[1]", "v[2]"]
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)


def test_a_support_that_grows_when_a_value_is_left_out(executor):
    code = """
        data { int N; vector[N] y; }
        parameters { real<lower=0.5> top; }
        model { top ~ pareto(0.5, 2); y ~ uniform(0, top); }"""
    y = np.array([0.3, 0.8])
    with pytest.warns(wf.WorkflowWarning, match="divergences"):
        found = wf.kfold(exact.fit(code, {"y": y}), executor=executor)
    # The predictive density is 3/4 uniform up to the largest value so far, and 1/4 a Pareto tail.
    expected = np.log([0.75 / 0.8, 0.25 * stats.pareto.pdf(0.8, 3, scale=0.5)])
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("mu ~ std_normal(); y[2:N] ~ normal(mu * y[1:(N - 1)], 1);", "terms of others"),
        ("mu ~ std_normal(); y ~ multi_normal(rep_vector(mu, N), identity_matrix(N));", "joint term"),
        ("mu ~ normal(mean(y), 1); y ~ normal(mu, 1);", r"Cannot hold.*\by\b"),
    ],
)
def test_a_value_that_would_stay_in_the_fit_is_refused(model, message):
    code = f"data {{ int N; vector[N] y; }} parameters {{ real mu; }} model {{ {model} }}"
    with pytest.raises(wf.DerivationError, match=message):
        wf.kfold(exact.fit(code, {"y": exact.Y}, chains=1, warmup=50, draws=20))


def test_a_refit_with_no_proper_posterior_is_refused(executor):
    code = "data { int N; vector[N] y; } parameters { vector[N] m; } model { y ~ normal(m, 1); }"
    with pytest.raises(wf.DerivationError, match=r"no proper posterior.*m has no prior"):
        wf.kfold(exact.fit(code, {"y": exact.Y}, chains=4, warmup=100, draws=100), executor=executor)


def test_terms_in_another_order_are_refused(regression):
    with pytest.raises(wf.DerivationError, match="not the one derived"):
        wf.kfold(
            regression.isel(y_dim_0=slice(None, None, -1)).assign(observed_data=regression["observed_data"])
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "k is 1"),
        ({"groups": "county"}, r"county.*school"),
        ({"groups": [1, 2]}, "9 observations"),
        ({"groups": [1] * 9}, "only one group"),
        ({"groups": [1, 2, None, 1, 2, 1, 2, 1, 2]}, r"no label for y\[3\]"),
    ],
)
def test_mistakes(grouped, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.kfold(grouped, **options)
