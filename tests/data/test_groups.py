import pandas as pd
import polars as pl
import pytest

from tests.data.helpers import lists, load, refusal

GROUPS = "int N; int J; array[N] int<lower=1, upper=J> g;"
NESTED = GROUPS + " int S; array[J] int<lower=1, upper=S> school; vector[J] size_of;"
CLASSES = "g,school,size_of\nc,north,30\na,south,10\nb,north,20\na,south,10\n"


def test_labels_are_numbered_in_alphabetical_order(saved):
    data = load(GROUPS, saved("g\nnone\nHigh \nlow\nnone\n"))
    assert (data["N"], data["J"], data["g"].tolist()) == (4, 3, [3, 1, 2, 3])
    assert data.labels == {"J": ("High", "low", "none")}


def test_labels_survive_being_checked_again():
    data = load(GROUPS, {"g": ["b", "a"]})
    assert load(GROUPS, data).labels == {"J": ("a", "b")}
    assert load(GROUPS, data, values={"J": 3}).labels == {}


@pytest.mark.parametrize(
    ("g", "values"),
    [
        (["high", "low"], {"J": ["low", "mid", "high"]}),
        ([205.0, 101.0], {"J": [101, 7, 205]}),
        (["NA", "EU"], {"J": ["EU", "AS", "NA"]}),
        (pl.Series(["high", "low"], dtype=pl.Enum(["low", "mid", "high"])), {}),
        (pd.Series(pd.Categorical(["high", "low"], ["low", "mid", "high"])), {}),
    ],
)
def test_a_stated_order_is_kept(g, values):
    assert lists(GROUPS, {"g": g}, values=values) == {"N": 2, "J": 3, "g": [3, 1]}


def test_indexes_with_one_count_share_their_labels():
    data = lists(
        "int J; array[2] int<lower=1, upper=J> home, away;", {"home": ["c", "a"], "away": ["b", "c"]}
    )
    assert data == {"J": 3, "home": [3, 1], "away": [2, 3]}


def test_columns_that_belong_to_a_group_are_taken_once_for_each(saved):
    expected = {"N": 4, "J": 3, "g": [3, 1, 2, 1], "S": 2, "school": [2, 1, 1], "size_of": [10, 20, 30]}
    assert lists(NESTED, saved(CLASSES)) == expected


def test_a_label_that_recurs_in_two_parents_is_told_apart_by_both_columns(saved):
    path = saved("g,school,size_of\na,north,30\na,south,10\n")
    assert "rows 1 and 2 of column 'school'" in refusal(NESTED, path)
    data = load(NESTED, path, columns={"g": ["school", "g"]})
    assert (data.labels["J"], data["school"].tolist()) == (("north/a", "south/a"), [1, 2])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"g": ["a", None]}, "g[2] is empty (row 2)"),
        ({"g": ["a", "NA"]}, "g[2] is 'NA' (row 2)"),
        ({"g": ["1", "l", "2"]}, "g[2] is 'l' (row 2), which is not a number"),
        ({"g": ["wt", "WT"]}, "'WT' and 'wt', which differ only in case"),
        ({"g": ["a", "b"], "J": 3}, "J is 3, but g has 2 labels"),
        ({"g": ["a", "z"], "J": ["a", "b"]}, "g[2] is 'z' (row 2), which is not among the labels of J"),
        ({"g": ["a"], "J": ["a", "a"]}, "J lists a label twice"),
    ],
)
def test_doubtful_labels_are_named(source, expected):
    assert expected in refusal(GROUPS, source)


def test_values_by_group_need_a_stated_order():
    declarations, source = GROUPS + " vector[J] u;", {"g": ["b", "a"], "u": [2, 1]}
    assert "nothing says in which order" in refusal(declarations, source)
    assert lists(declarations, source, values={"J": ["b", "a"]})["g"] == [1, 2]


def test_an_index_into_its_own_rows_is_not_reordered(saved):
    declarations, path = "int J; array[J] int<lower=1, upper=J> rival;", saved("rival\nb\na\n")
    assert "nothing says in which order" in refusal(declarations, path)
    assert lists(declarations, path, values={"J": ["a", "b"]})["rival"] == [2, 1]


def test_the_first_label_of_a_file_is_not_taken_for_a_header(saved):
    assert "whether 'a' is the header or the first value" in refusal(GROUPS, saved("a\nb\n"))


def test_labels_need_an_index():
    assert "needs an index" in refusal("array[2] int<lower=0, upper=1> y;", {"y": ["yes", "no"]})


class TestNewData:
    @pytest.mark.parametrize("g", [["c"], [3]])
    def test_labels_keep_their_earlier_numbers(self, g):
        data = load(GROUPS, {"g": g}, fallback=load(GROUPS, {"g": ["a", "b", "c"]}))
        assert (data["J"], data["g"].tolist(), data.labels) == (3, [3], {"J": ("a", "b", "c")})

    def test_numbers_that_were_labels_are_numbered_once(self):
        training = load(GROUPS, {"g": [1, 2], "J": [2, 1]})
        assert lists(GROUPS, {"g": [1]}, fallback=training)["g"] == [2]
        assert lists(GROUPS, training, fallback=training)["g"] == [2, 1]

    def test_groups_without_a_new_row_keep_their_earlier_values(self, saved):
        training = load(NESTED, saved(CLASSES))
        data = lists(NESTED, saved("g,school,size_of\nb,north,25\n"), fallback=training)
        assert (data["g"], data["school"], data["size_of"]) == ([2], [2, 1, 1], [10, 25, 30])

    def test_labels_that_cannot_be_matched_to_the_earlier_numbers_are_refused(self):
        training = load(GROUPS, {"g": ["a", "b"]})
        assert "not among the labels" in refusal(GROUPS, {"g": ["z"]}, fallback=training)
        assert "held numbers" in refusal(GROUPS, {"g": ["b"]}, fallback=dict(training))
        assert "differently" in refusal(GROUPS, load(GROUPS, {"g": ["b"]}), fallback=training)
