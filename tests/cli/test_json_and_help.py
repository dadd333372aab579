"""Results for other programs to read, and the examples in the help."""

import json
import shlex

import numpy as np
import pytest
import typer

import workflow as wf
from tests.stats.trees import fit_with_elpd, tree
from workflow.cli import app

COMMANDS = typer.main.get_command(app).commands


def parsed(done):
    return json.loads(done.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_the_help_is_a_valid_command(command, name):
    program, shown, *arguments = shlex.split(command(name, "--help").out.partition("Example:")[2])
    assert (program, shown) == ("stan-workflow", name)
    COMMANDS[name].make_context(name, arguments)


def test_what_is_undefined_is_null(command):
    wf.save(tree(posterior={"c": np.full((2, 20), 1 / 3)}), "fit.nc")
    (row,) = parsed(command("summary", "fit.nc", "--json"))["table"]
    assert (row["mean"], row["r_hat"]) == (pytest.approx(1 / 3, abs=1e-14), None)
    assert command("summary", "fit.nc", "--json", "--csv").status == 2


def test_a_failed_check_keeps_its_exit_status(command):
    wf.save(tree(posterior={"mu": np.arange(40.0).reshape(2, 20)}), "fit.nc")
    done = command("diagnose", "fit.nc", "--json")
    assert (done.status, parsed(done)["ok"]) == (1, False)


def test_scores(command):
    wf.save(fit_with_elpd([-1.0, -2.0]), "a.nc")
    wf.save(fit_with_elpd([-3.0, -5.0]), "b.nc")
    for name in ("loo", "waic"):
        assert parsed(command(name, "a.nc", "--scale", "deviance", "--json"))["estimate"] == pytest.approx(6)
    rows = parsed(command("compare", "b.nc", "a.nc", "--json"))["table"]
    assert [(row["model"], row["diff"]) for row in rows] == [("a", 0), ("b", pytest.approx(-5))]
