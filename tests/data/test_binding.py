import numpy as np
import polars as pl
import pytest

from tests.data.helpers import declare, lists, load, refusal
from workflow.data import placeholder, shape_of

COUNTS = "int<lower=0> N; array[N] int<lower=0> y;"
REGRESSION = "int N; vector[N] x; vector[N] y; real scale;"


@pytest.mark.parametrize("y", [[], [4], [4, 0, 7]])
@pytest.mark.parametrize("container", [list, np.array, pl.Series])
def test_any_length_in_any_container(y, container):
    data = load(COUNTS, {"y": container(y)})
    assert (data["N"], data["y"].tolist(), data["y"].dtype) == (len(y), y, np.int64)


def test_a_scalar_a_one_vector_and_a_matrix_keep_their_shapes_and_positions():
    given = {"s": 2, "v": [3], "m": np.asfortranarray([[1, 2, 3], [4, 5, 6]])}
    data = load("int R; int C; real s; vector[1] v; matrix[R, C] m;", given)
    assert (data["R"], data["C"], data["s"], type(data["s"])) == (2, 3, 2.0, float)
    assert data["v"].shape == (1,)
    assert data["m"].tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(("size", "expected"), [("N + 1", 5), ("N - 2", 8), ("2 * N", 3), ("10 - N", 4)])
def test_a_size_is_solved_for(size, expected):
    assert load(f"int N; vector[{size}] y;", {"y": np.ones(6)})["N"] == expected


def test_an_empty_list_takes_its_inner_sizes_from_the_declaration():
    assert load("int N; int K; matrix[N, K] X;", {"X": [], "K": 3})["X"].shape == (0, 3)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (pl.Series([1, None, 3]), "y[2] is missing (row 2)"),
        ([1, None], "y[2] is missing (row 2)"),
        ([1, float("nan")], "y[2] is NaN (row 2)"),
        (np.ma.array([1, 2], mask=[False, True]), "y[2] is masked (row 2)"),
        ([1, 2, 2.5], "y[3] is 2.5 (row 3), but is declared as an int"),
        ([1, 2**31], "y[2] is 2147483648 (row 2), which does not fit"),
        ([1, 10**30], "does not fit in Stan's 32-bit int"),
        ([1, float("inf")], "y[2] is inf"),
        ([1, -3], "y[2] is -3 (row 2), which breaks its declared bound lower=0"),
        ([1, "many"], "y[2] is 'many' (row 2), which is not a number"),
        ([[1], [2, 3]], "rows of y differ in length"),
        ([[1, 2]], "y has shape 1 x 2"),
        (3, "y is a single number"),
        (np.array(["2020-01-01"], dtype="datetime64[D]"), "y holds dates"),
    ],
)
def test_a_bad_value_is_named(y, expected):
    assert expected in refusal(COUNTS, {"y": y})


def test_nan_passes_only_on_request():
    assert np.isnan(load("vector[2] y;", {"y": [1, np.nan]}, allow_nan=True)["y"][1])


def test_a_bound_may_be_other_data():
    message = refusal("int N; array[N] int n; array[N] int<upper=n> y;", {"n": [5, 2], "y": [4, 3]})
    assert "y[2] is 3 (row 2), which breaks its declared bound upper=n (here 2)" in message


def test_sizes_that_disagree_say_where_each_came_from():
    message = refusal(REGRESSION, {"x": [1, 2, 3], "y": [1, 2], "scale": 1})
    assert "y has 2 values" in message
    assert "N = 3 (from the size of x)" in message


def test_a_transposed_matrix_is_pointed_out():
    assert "transposed" in refusal("matrix[2, 3] X;", {"X": np.ones((3, 2))})


def test_a_missing_variable_is_asked_for_but_not_its_size():
    message = refusal("int N; vector[N] weight;", {"wieght": [1]})
    assert "no weight" in message
    assert "Did you mean 'wieght'?" in message
    assert "no N" not in message


def test_a_count_of_groups_is_not_guessed_from_the_largest_index():
    assert "pass J=3" in refusal("int J; array[2] int<lower=1, upper=J> g;", {"g": [1, 3]})


def test_settings_win_and_must_be_declared():
    assert lists("int K;", {"K": 1}, values={"K": 2}) == {"K": 2}
    assert "declares no k. Did you mean 'K'?" in refusal("int K;", None, values={"k": 2})


def test_the_result_shares_no_memory_with_the_source():
    y = np.array([1.0, 2.0])
    assert not np.shares_memory(load("vector[2] y;", {"y": y})["y"], y)


def test_tuples_and_complex_numbers_in_the_form_of_stan_json():
    given = {"t": [{"1": 1, "2": [0.5, 2]}], "z": [[1, 2], [3, "-Inf"]]}
    data = load("int K; array[1] tuple(int, vector[K]) t; complex_vector[2] z;", given)
    assert (data["K"], data["t"][0][0], data["t"][0][1].tolist()) == (2, 1, [0.5, 2])
    assert data["z"].tolist() == [1 + 2j, complex(3, -np.inf)]


def test_an_optional_variable_may_be_left_out():
    assert lists(REGRESSION, {"x": [1, 2], "scale": 3}, optional=["y"]) == {"N": 2, "x": [1, 2], "scale": 3}
    assert "Pass it as N=" in refusal(COUNTS, None, optional=["y"])


class TestNewData:
    TRAINING = {"N": 3, "x": [1, 2, 3], "y": [4, 5, 6], "scale": 2}  # noqa: RUF012

    def test_it_sets_the_sizes_and_the_earlier_data_fills_the_rest(self):
        data = lists(REGRESSION, {"x": [7, 8]}, optional=["y"], fallback=self.TRAINING)
        assert data == {"N": 2, "x": [7, 8], "scale": 2}

    def test_an_earlier_covariate_of_the_wrong_length_is_asked_for(self):
        assert "Give y in the new data" in refusal(REGRESSION, {"x": [7, 8]}, fallback=self.TRAINING)

    def test_a_misspelt_name_does_not_quietly_give_the_earlier_data(self):
        assert "None of the new data is used" in refusal(REGRESSION, {"X": [7]}, fallback=self.TRAINING)

    def test_an_earlier_outcome_need_not_meet_new_bounds(self):
        data = lists("int n; int<upper=n> y;", {"n": 2}, optional=["y"], fallback={"n": 9, "y": 5})
        assert data == {"n": 2}


CONSTRAINED = [
    ("simplex[2]", [0.5, 0.5], [0.5, 0.6]),
    ("unit_vector[2]", [0.6, 0.8], [0.5, 0.5]),
    ("ordered[2]", [-1, 0], [1, 1]),
    ("positive_ordered[2]", [0, 1], [-1, 0]),
    ("sum_to_zero_vector[2]", [-1, 1], [1, 1]),
    ("sum_to_zero_matrix[2, 2]", [[1, -1], [-1, 1]], [[1, -1], [1, -1]]),
    ("row_stochastic_matrix[2, 2]", [[1, 0], [1, 0]], [[1, 1], [0, 0]]),
    ("column_stochastic_matrix[2, 2]", [[1, 1], [0, 0]], [[1, 0], [1, 0]]),
    ("cov_matrix[2]", [[2, 1], [1, 2]], [[1, 2], [2, 1]]),
    ("corr_matrix[2]", [[1, 0.5], [0.5, 1]], [[2, 1], [1, 2]]),
    ("cholesky_factor_cov[2]", [[2, 0], [1, 2]], [[2, 1], [0, 2]]),
    ("cholesky_factor_corr[2]", [[1, 0], [0.6, 0.8]], [[1, 0], [1, 1]]),
    ("vector<lower=5, upper=5.5>[2]", [5, 5.5], [5, 6]),
    ("array[2] int<upper=-2>", [-2, -3], [-2, -1]),
]


@pytest.mark.parametrize(("type", "good", "bad"), CONSTRAINED)
def test_a_constrained_type_is_checked_and_its_placeholder_passes(type, good, bad):
    assert lists(f"{type} v;", {"v": good}) == {"v": good}
    assert refusal(f"{type} v;", {"v": bad}).startswith("v")
    stand_in = placeholder(declare(f"{type} v;")[0], {})
    assert load(f"{type} v;", {"v": stand_in})["v"].shape == np.shape(good)


@pytest.mark.parametrize(
    ("type", "shape"),
    [
        ("real", ()),
        ("array[sum(n), 2] cov_matrix[n[2]]", (7, 2, 4, 4)),
        ("vector[max(n) > 3 ? size(n) : 0]", (2,)),
        ("row_vector[5 + -7 %/% 2]", (2,)),
    ],
)
def test_shape_of(type, shape):
    assert shape_of(declare(f"array[2] int n; {type} v;")[1], {"n": np.array([3, 4])}) == shape
