import pytest

from tests.data.helpers import lists, refusal

TWO = "int N; array[N] int count; vector[N] body_mass;"
ONE = "int N; vector[N] y;"
CLEAN = "count,body_mass\n3,1.5\n0,-20.25\n"

SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": "count;body_mass\n3;1,5\n0;-20,25\n",
    "quoted decimal commas": 'count,body_mass\n3,"1,5"\n0,"-20,25"\n',
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "comments": '# mice, 12 µM, "batch 2\n#\ncount,body_mass\n3,1.5\n# next day\n0,-20.25\n',
    "commented header": "# " + CLEAN,
    "title": "Trial 7,\nExported 2024-01-15,\n,\n" + CLEAN,
    "separator line": "sep=;\ncount;body_mass\n3;1,5\n0;-20,25\n",
    "quoted comment": '"# mice, batch 2",\n' + CLEAN,
    "a label that starts like a comment": 'id,count,body_mass\n"# 1",3,1.5\n"# 2","0","-20.25"\n',
    "far down the sheet": "\n" * 300 + CLEAN,
    "blank rows": "\ncount,body_mass\n\n3,1.5\n,\n0,-20.25\n\n",
    "loose headers": " Count , Body Mass\n3, 1.5\n0, -20.25\n",
    "pandas index": ",count,body_mass\n0,3,1.5\n1,0,-20.25\n",
    "R row names": '"count" "body.mass"\n"1" 3 1.5\n"2" 0 -20.25\n',
    "counts as floats": "count,body_mass\n3.0,15e-1\n0.0,\N{MINUS SIGN}20.25\n",
    "trailing separators": "count,body_mass,\n3,1.5,\n0,-20.25,\n",
    "messy unused column": 'note,body_mass,count\n"two\nlines, one cell",1.5,3\nNA,-20.25,0\n',
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    assert lists(TWO, saved(text)) == {"N": 2, "count": [3, 0], "body_mass": [1.5, -20.25]}


@pytest.mark.parametrize(
    "text",
    ["0.5\n2\n", "# a note\n\n0.5\n2\n", "Length (um)\n0.5\n2\n", "y\n0,5\n2\n", ",length\n0,0.5\n1,2\n"],
)
def test_one_column_fills_the_one_array_and_keeps_its_first_row(saved, text):
    assert lists(ONE, saved(text)) == {"N": 2, "y": [0.5, 2]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y\n1\n\n2\n", "line 3: a blank row in a file of one column"),
        ('y\n1\n""\n', "line 3: a blank row"),
        ('""\n1\n2\n', "line 1: a blank row"),
        (",y\n,1\n,\n,2\n", "line 3: a blank row"),
        ("1,\n,\n2,\n", "line 2: a blank row"),
        ("about 0.4\n1\n2\n", "whether 'about 0.4' is the header or the first value"),
        ("NA\n1\n2\n", "y[1] is 'NA' (row 1, line 1"),
        ("y\n1\n#N/A\n2\n", "y[2] is '#N/A' (row 2, line 3"),
        ("# note\nx,y\n1,2\n3,\n", "y[2] is empty (row 2, line 4, column 'y'"),
        ("x,y\n1,2\n3\n", "line 3: this row has 1 cell(s)"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3: this row has 3 cell(s)"),
        ('x,y\n1,"1,200"\n2,3\n', "',' could mark decimals or thousands"),
        ("x;y\n1;1.200\n2;3\n", "'.' could mark decimals or thousands"),
        ("x;y\n1;1,5\n2;2.5\n", "Use one decimal mark"),
        ("x,y\na,1\nb,2\nTotal,3\n", "line 4: the row 'Total' looks like a summary"),
        ("x,y\na,1\nb,2\nMean,1.5\nSD,0.7\n", "line 4: the row 'Mean' looks like a summary"),
        ("x\ty\n0,5\t1.200\n1\t2.300\n", "'.' could mark decimals or thousands"),
        ("x\ty\n1.234,5\t1.200\n", "'.' could mark decimals or thousands"),
        ("0\n1.5\n2.0\n", "line 1: cannot tell whether '0' is data, or the header that pandas gives"),
        ("1,5\n2,25\n", "whether the comma in '1,5' marks decimals or separates two columns"),
        ("x,y\na,1\n#2,5\n", "line 3: cannot tell whether this is a comment"),
        ("y,y\n1,2\n", "2 columns that could be 'y'"),
        ('x,y\n1,2\n"3,4\n5,6\n', "line 3: cannot split this row"),
        ("a,b\n1,2\n", "Unused columns"),
        ("", "is empty"),
        ("y\n1\n".encode("utf-16")[:-1], "is cut off"),
        (b"PK\3\4\0\0\x80\x81", "is not text in UTF-8, UTF-16 or Windows-1252"),
        ('{"y": [1,\n2,]}', "line 2: this is not valid JSON"),
        ('{"y": [1], "y": [2]}', "gives 'y' 2 times"),
        pytest.param('{"y": ' + "[" * 100_000, "not Stan data", id="deep JSON"),
    ],
)
def test_what_is_faulty_or_ambiguous_is_named(saved, text, expected):
    assert expected in refusal(ONE, saved(text))


def test_another_column_can_settle_the_decimal_mark(saved):
    assert lists(ONE, saved("x;y\n0,5;1,200\n"))["y"] == [1.2]


def test_a_zero_stays_the_first_row_unless_pandas_wrote_it_as_a_header(saved):
    assert lists(ONE, saved("0\n1.5\n2\n"))["y"] == [0, 1.5, 2]
    assert lists(ONE, saved(",0\n0,1.5\n1,2.0\n"), columns={"y": "0"})["y"] == [1.5, 2]
    assert "'column_2'" in refusal(ONE, saved(",0\n0,1.5\n1,2.0\n"), columns={"y": "column_2"})


def test_columns_are_chosen_by_header_or_position(saved):
    assert lists(ONE, saved("Width,Length (um)\n1,2\n"), columns={"y": "Length (um)"})["y"] == [2]
    assert lists(ONE, saved("1,2\n3,4\n"), columns={"y": "column_2"})["y"] == [2, 4]
    assert "Did you mean 'length'?" in refusal(ONE, saved("a,length\n1,2\n"), columns={"y": "lenght"})


def test_several_columns_fill_a_matrix_in_the_order_asked(saved):
    data = lists("int N; int K; matrix[N, K] X;", saved("a,b,c\n1,2,3\n4,5,6\n"), columns={"X": ["c", "a"]})
    assert data == {"N": 2, "K": 2, "X": [[3, 1], [6, 4]]}


def test_a_column_does_not_fill_a_size_that_differs_only_in_case(saved):
    assert lists("int N; array[N] int n;", saved("N\n7\n7\n")) == {"N": 2, "n": [7, 7]}


def test_a_repeated_number_fills_a_scalar(saved):
    assert lists(ONE + " real s;", saved("y,s\n1,5\n2,5.0\n"))["s"] == 5
    assert "same one in every row" in refusal(ONE + " real s;", saved("y,s\n1,5\n2,6\n"))


def test_stan_json(saved):
    assert lists(ONE, saved('{"N": 2, "y": [1.5, "Inf"]}', "data.json")) == {"N": 2, "y": [1.5, float("inf")]}


def test_an_absent_file_is_named(tmp_path):
    assert "nowhere.csv" in refusal(ONE, tmp_path / "nowhere.csv")
