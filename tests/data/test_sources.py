import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
import xlsxwriter

from tests.data.helpers import lists, refusal

TWO = "int N; array[N] int k; vector[N] y;"
ONE = "int N; vector[N] y;"
COLUMNS = {"k": [3, 0], "y": [1.234567890123e-12, -2.5]}
Y = COLUMNS["y"]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    "source",
    [
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pd.DataFrame(COLUMNS, index=[9, 4]),
        pd.DataFrame(COLUMNS).astype({"k": "Int64", "y": "Float64"}),
        np.rec.fromarrays(list(COLUMNS.values()), names="k,y"),
        xr.Dataset({"y": ("k", Y)}, coords={"k": COLUMNS["k"]}),
    ],
    ids=["polars", "lazy", "pandas", "nullable", "records", "xarray"],
)
def test_frames(source):
    assert lists(TWO, source) == {"N": 2, **COLUMNS}


@pytest.mark.parametrize("container", [np.array, pl.Series, pd.Series, xr.DataArray])
def test_a_bare_array_fills_the_one_array(container):
    assert lists(ONE, container(Y)) == {"N": 2, "y": Y}


def test_the_columns_of_a_bare_matrix_go_by_position():
    assert lists(ONE, np.array([[1, 2], [3, 4]]), columns={"y": "column_2"})["y"] == [2, 4]


@pytest.mark.parametrize(
    "frame", [pl.DataFrame({"y": [1, None]}), pd.DataFrame({"y": [1, None]}, dtype="Int64")]
)
def test_a_null_in_a_frame_is_named(frame):
    assert "(row 2, column 'y' of the table). Stan has no missing values" in refusal(ONE, frame)


def test_parquet(tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(tmp_path / "table.parquet")
    assert lists(TWO, tmp_path / "table.parquet") == {"N": 2, **COLUMNS}


def test_a_sheet_keeps_every_digit_below_a_title_and_beside_a_margin(workbook):
    rows = [[], [None, "Trial 7"], [], [None, "K", "Y"], [None, 3, Y[0]], [], [None, 0, Y[1]]]
    assert lists(TWO, workbook(notes=[["see the next sheet"]], data=rows)) == {"N": 2, **COLUMNS}


def test_a_sheet_without_a_header_keeps_its_first_row(workbook):
    assert lists(ONE, workbook(data=[[1.125], [2]], unused=[]))["y"] == [1.125, 2]


@pytest.mark.parametrize(
    ("sheets", "expected"),
    [
        ({"a": [[], ["k", "y"], [1, 2], [3]]}, "y[2] is empty (row 2, line 4"),
        ({"a": [["y"], [1], [], [2]]}, "line 3: a blank row"),
        ({"a": [["y"], [datetime.date(2024, 1, 2)]]}, "y[1] is '2024-01-02'"),
        ({"a": [["y"], [1]], "b": [["y"], [2]]}, "several sheets that could hold the data: 'a', 'b'"),
        ({"a": []}, "is empty"),
    ],
)
def test_a_faulty_sheet_is_named(workbook, sheets, expected):
    assert expected in refusal(ONE, workbook(**sheets))


def test_a_formula_error_in_the_last_row_is_not_taken_for_a_blank(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
    assert "y[2] is '#DIV/0!'" in refusal(ONE, tmp_path / "book.xlsx")


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.rds"])
def test_a_file_that_is_not_what_its_name_says(saved, name):
    assert refusal(ONE, saved("y\n1\n", name)).startswith("Cannot read")


def test_an_object_that_is_no_data():
    assert "Cannot take data from this set" in refusal(ONE, {1, 2})
