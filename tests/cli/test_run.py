"""The whole workflow in one command."""

import json
from pathlib import Path

import pytest

import workflow as wf

RUN = ("run", "--data", "d.csv", "--engine", "embedded", "--seed", 1, "--chains", 2)


@pytest.fixture
def folder(command):
    Path("d.csv").write_text("y\n" + "\n".join(str(each / 10) for each in range(-15, 16)))
    start = "data { int N; vector[N] y; %s } parameters { real mu; } model { mu ~ normal(0, 10); %s }"
    Path("a.stan").write_text(start % ("real s;", "y ~ normal(mu, s);"))
    Path("b.stan").write_text(start % ("", 'reject("never"); y ~ normal(mu, 1);'))


def test_a_program_that_cannot_be_fitted_costs_no_other(command, folder):
    done = command(*RUN, "a.stan", "b.stan", "--set", "s=1", "--json", "--save", "fits", "--no-prior")
    statuses = {(each["model"], each["topic"]): each["status"] for each in json.loads(done.out)["verdicts"]}
    assert (done.status, statuses["a", "Sampling"], statuses["b", "Sampling"]) == (1, "passed", "failed")
    assert "could not be fitted" in Path("report.html").read_text(encoding="utf-8")
    assert wf.load("fits/a.nc")["constant_data"]["s"] == 1

    again = command("report", "one=fits/a.nc", "-o", "one.html")
    assert (again.status, again.out.split(";")[0]) == (0, "No check failed")
    assert Path("one.html").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["b.stan", "a.stan"], "Error: a: "),
        (["a.stan", "--set", "s=1", "--set", "typo=1"], "typo"),
        (["a.stan", "absent.stan", "--set", "s=1"], "absent.stan"),
    ],
)
def test_a_mistake_stops_it_before_any_sampling(command, folder, arguments, words):
    done = command(*RUN, *arguments)
    assert (done.status, Path("report.html").exists()) == (2, False)
    assert words in done.err
    assert "Sampling" not in done.err
