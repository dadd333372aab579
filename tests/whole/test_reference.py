"""The manual's tables of calls name what the package has."""

import inspect
import re
from operator import attrgetter
from pathlib import Path

import pytest

import workflow as wf

DOCS = Path(__file__).parents[2] / "docs"
EXPORTS = [*wf.__all__, *(f"plot.{name}" for name in wf.plot.__all__)]
ROWS = re.findall(r"^\| `wf\.([\w.]+)(?:\((.*?)\))?` \|", (DOCS / "reference.md").read_text(), re.MULTILINE)


def test_reference_has_one_row_for_each_export():
    assert sorted(name for name, _ in ROWS) == sorted(EXPORTS)


@pytest.mark.parametrize(("name", "arguments"), [row for row in ROWS if row[1]])
def test_reference_shows_real_arguments_in_order(name, arguments):
    shown = re.findall(r"\w+", arguments)
    actual = inspect.signature(attrgetter(name)(wf)).parameters
    assert shown == [parameter for parameter in actual if parameter in shown]


def test_coming_from_names_only_exports():
    named = set(re.findall(r"`wf\.([\w.]+)", (DOCS / "coming-from.md").read_text()))
    assert named
    assert named <= set(EXPORTS)
