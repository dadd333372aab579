import pytest

from workflow.errors import SourceError
from workflow.language import Source, parse, read_source, source_from_text, to_stan


@pytest.fixture
def program(tmp_path):
    """Writes files, and gives the path of the first."""

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / next(iter(files))

    return write


def test_each_statement_keeps_its_own_file_and_line(program, tmp_path):
    path = program(
        {
            "main.stan": "\ufeffmodel {\r\n real a;\r\n #include lib/outer.stan\r\n real e;\r\n}",
            "lib/outer.stan": '\nreal b;\n#include "inner.stan"\nreal d; // no line end',
            "lib/inner.stan": "real c;\n",
        }
    )
    source = Source.from_json(read_source(path).to_json())
    assert [(each.name, each.span.file, each.span.line) for each in parse(source).model] == [
        ("a", str(path), 2),
        ("b", str(tmp_path / "lib/outer.stan"), 2),
        ("c", str(tmp_path / "lib/inner.stan"), 1),
        ("d", str(tmp_path / "lib/outer.stan"), 4),
        ("e", str(path), 4),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "latin-1"])
def test_a_program_and_its_includes_may_be_in_any_usual_encoding(program, encoding):
    files = {"main.stan": "// Müller\r\nmodel {\r\n#include é.stan\r\n}", "é.stan": "real a; // µm\r\n"}
    path = program({name: text.encode(encoding) for name, text in files.items()})
    assert read_source(path).text == "// Müller\nmodel {\nreal a; // µm\n}"


def test_include_paths_come_before_the_folder_of_the_program(program, tmp_path):
    path = program(
        {"main.stan": "model {\n#include <x.stan>\n}", "x.stan": "real a;", "lib/x.stan": "real b;"}
    )
    assert to_stan(parse(read_source(path, [tmp_path / "lib"])).model) == "real b;"


def test_an_include_in_a_comment_or_string_is_not_one():
    text = '// #include a\n/* \n#include b */ model { print("#include c"); }'
    assert source_from_text(text).text == text


def chain(length, includes_each=1):
    files = {f"{i}.stan": f"#include {i + 1}.stan\n" * includes_each for i in range(length)}
    return files | {f"{length}.stan": ""}


def test_includes_may_nest_to_the_limit(program):
    assert read_source(program(chain(32))).text == "\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.stan": "\n#include b.stan"}, "a.stan, line 2: cannot find the included file 'b.stan'"),
        ({"a.stan": "#include b.stan", "b.stan": "#include a.stan"}, "a.stan -> b.stan -> a.stan"),
        ({"a.stan": "model {\n#include b.stan\n}", "b.stan": "\n\nreal 1;"}, "b.stan, line 3: syntax error"),
        ({"a.stan": b"\0\1\x81\2"}, "a.stan is not text"),
        (chain(33), "nested more than 32 deep"),
        (chain(30, includes_each=2), "more than 1,000 includes"),
        ({"a.stan": " " * 1_000_001}, "limit of 1,000,000 characters"),
        ({"a.stan": "#include b.stan\n" * 3, "b.stan": " " * 400_000}, "limit of 1,000,000 characters"),
    ],
)
def test_refusals(program, files, expected):
    with pytest.raises(SourceError, match=expected):
        parse(read_source(program(files)))
