"""The project's own tables, saved again as people save them."""

import csv
import io
import json
import random
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

from tests.data.helpers import lists, load, refusal

FOLDER = Path(__file__).parents[2] / "data"
DECLARATIONS = {
    "bimodal": "int N; vector[N] y;",
    "eight_schools": "int N; vector[N] y; vector<lower=0>[N] sigma;",
    "enzyme": "int N; vector[N] concentration, rate;",
    "lengths": "int N; vector[N] length;",
    "lifetimes": "int N; vector[N] time; array[N] int<lower=0, upper=1> censored;",
    "transcripts": "int N; array[N] int<lower=0> count;",
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]
LAYOUTS = [(",", "."), ("\t", "."), (";", "."), (";", ","), ("\t", ","), (",", ",")]
HABITS = {
    "loose headers": lambda rows: [[f" {cell.title()} " for cell in rows[0]], *rows[1:]],
    "counts as floats": lambda rows: [[cell + ".0" * cell.isdigit() for cell in row] for row in rows],
    "index": lambda rows: [[str(at - 1) if at else "", *row] for at, row in enumerate(rows)],
    "blank rows": lambda rows: [*rows[:3], *[[]] * (len(rows[0]) > 1), *rows[3:], [], []],
    "comments": lambda rows: [["# 5 µm, ±0.5 °C"], *rows[:3], ["# día 2"], *rows[3:]],
    "title": lambda rows: [["Données de l'été"], [], *rows],
}


@pytest.fixture(params=sorted(FOLDER.glob("*.csv")), ids=lambda path: path.stem)
def sample(request):
    """Its declarations, its frame as polars reads it, and the data that it holds."""
    frame = pl.read_csv(request.param, comment_prefix="#")
    values = frame.drop("school", strict=False).to_dict(as_series=False)
    return DECLARATIONS[request.param.stem], frame, {"N": len(frame), **values}


def rows_of(frame):
    return [frame.columns, *([str(cell) for cell in row] for row in frame.rows())]


def written(rows, layout=(",", "."), line_end="\n", encoding="utf-8"):
    text, (separator, mark) = io.StringIO(), layout
    marked = [[cell.replace(".", mark) for cell in row] for row in rows]
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(marked)
    return text.getvalue().encode(encoding)


def test_any_mix_of_habits_gives_the_same_data(sample, saved):
    declarations, frame, expected = sample
    rng = random.Random(1)
    for _ in range(40):
        habits = [name for name in HABITS if rng.random() < 0.4]
        form = rng.choice(LAYOUTS), rng.choice(["\n", "\r\n", "\r"]), rng.choice(ENCODINGS)
        rows = rows_of(frame)
        for name in habits:
            rows = HABITS[name](rows)
        assert lists(declarations, saved(written(rows, *form))) == expected, (habits, form)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_without_a_header_the_first_row_is_kept(sample, saved, encoding):
    declarations, frame, expected = sample
    columns = {name: f"column_{at}" for at, name in enumerate(frame.columns, 1) if name in expected}
    path = saved(written(rows_of(frame)[1:], encoding=encoding))
    assert lists(declarations, path, columns=columns if frame.width > 1 else None) == expected


def test_other_formats_and_objects_give_the_same_data(sample, saved, tmp_path):
    declarations, frame, expected = sample
    frame.write_excel(tmp_path / "table.xlsx", position="B3")
    frame.write_parquet(tmp_path / "table.parquet")
    pandas = pd.DataFrame(frame.to_dict(as_series=False))
    sources = [tmp_path / "table.xlsx", tmp_path / "table.parquet", frame, frame.lazy(), pandas]
    sources += [pandas.set_index(frame.columns[0]), pandas.to_records(), xr.Dataset.from_dataframe(pandas)]
    sources += [saved(json.dumps(expected).encode(each), f"{each}.json") for each in ENCODINGS]
    for source in sources:
        assert lists(declarations, source) == expected, source


GROUPS = "int N, J; array[N] int<lower=1, upper=J> site; vector[N] y;"


def sites(labels, header="y"):
    return [["site", header], *([label, f"{at}.5"] for at, label in enumerate(labels))]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("labels", [("Genève", "São Paulo", "Zürich"), ("è", "é", "ê"), ("a", "b", "c")])
def test_accents_in_labels_and_headers_are_read_as_written(saved, labels, encoding):
    path = saved(written(sites(labels, "Length (µm)"), encoding=encoding))
    data = load(GROUPS, path, columns={"y": "Length (µm)"})
    assert (data.labels["J"], data["y"].tolist()) == (labels, [0.5, 1.5, 2.5])


@pytest.mark.parametrize(
    ("encoding", "labels"), [("cp1250", ["Łódź", "Plzeň"]), ("cp1251", ["Москва", "Тверь"])]
)
def test_another_code_page_keeps_its_numbers_and_its_groups(saved, encoding, labels):
    data = load(GROUPS, saved(written(sites(labels * 2), encoding=encoding)))
    assert data["y"].tolist() == [0.5, 1.5, 2.5, 3.5]
    assert data["J"] == 2 and np.array_equal(data["site"][:2], data["site"][2:])


def test_a_code_page_that_cannot_be_read_is_named(saved):
    assert "Save it again as UTF-8" in refusal(GROUPS, saved(written(sites(["大阪"]), encoding="shift_jis")))


def test_a_label_is_one_group_however_its_accents_and_spaces_are_stored(saved):
    labels = ["São Paulo", unicodedata.normalize("NFD", "São Paulo"), "São\N{NO-BREAK SPACE}Paulo"]
    assert load(GROUPS, saved(written(sites(labels)))).labels["J"] == ("São Paulo",)


@pytest.mark.parametrize("slip", ["Cook.", "\N{FULLWIDTH LATIN CAPITAL LETTER C}ook", "Cook\u200b"])
def test_labels_that_are_nearly_the_same_are_not_silently_two_groups(saved, slip):
    path = saved(written(sites(["Cook", slip])))
    assert "nearly the same" in refusal(GROUPS, path)
    assert load(GROUPS, path, values={"J": ["Cook", slip]})["J"] == 2


def test_a_named_index_or_coordinate_is_a_column():
    series = pd.Series([1.5, 2.5], index=pd.Index(["b", "a"], name="site"), name="y")
    for source in (series, series.to_frame(), series.to_xarray()):
        assert lists(GROUPS, source) == {"N": 2, "J": 2, "site": [2, 1], "y": [1.5, 2.5]}
