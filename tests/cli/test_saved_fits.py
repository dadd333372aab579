"""The commands that need no Stan: what they print, where, and their exit status."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import workflow as wf
from tests.stats.trees import fit_with_elpd, tree


def test_help_imports_nothing_heavy():
    script = "from workflow.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "bokeh", "lark", "rich"}


def test_diagnose_exits_with_its_verdict(command):
    mu = np.random.default_rng(0).normal(size=(4, 1000))
    wf.save(tree(posterior={"mu": mu, "apart": mu + np.arange(4)[:, None]}), "fit.nc")
    failed = command("diagnose", "fit.nc")
    assert failed.status == 1
    assert "R-hat is above 1.01 for apart" in failed.out
    assert command("diagnose", "fit.nc", "--name", "mu").status == 0


def test_summary_as_csv(command):
    wf.save(tree(posterior={"mu": np.arange(40).reshape(2, 20)}), "fit.nc")
    (row,) = csv.DictReader(command("summary", "fit.nc", "--csv").out.splitlines())
    assert (row["name"], row["mean"]) == ("mu", "19.5")


@pytest.mark.parametrize("criterion", ["loo", "waic"])
def test_criteria_on_the_deviance_scale(command, criterion):
    wf.save(fit_with_elpd([-1.0, -2.0]), "fit.nc")
    printed = command(criterion, "fit.nc", "--scale", "deviance").out
    assert f"{criterion.upper()} (deviance) 6.00 2.00" in " ".join(printed.split())


def test_a_warning_is_shown_once(command):
    wf.save(tree(log_likelihood={"y": np.random.default_rng(0).normal(0, 2, (2, 50, 3))}), "fit.nc")
    done = command("waic", "fit.nc")
    assert (done.status, done.out.count("unreliable"), done.err) == (0, 1, "")


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["a/fit.nc", "K=2.nc"], ["K=2", "fit"]),
        (["a/fit.nc", "b/fit.nc"], ["b/fit.nc", "a/fit.nc"]),
        (["one=a/fit.nc", "two=K=2.nc"], ["two", "one"]),
    ],
)
def test_compare_names_its_fits(command, arguments, names):
    for path, elpd in {"a/fit.nc": -3.0, "b/fit.nc": -2.0, "K=2.nc": -1.0}.items():
        wf.save(fit_with_elpd([elpd, elpd]), path)
    rows = csv.DictReader(command("compare", *arguments, "--csv").out.splitlines())
    assert [row["model"] for row in rows] == names


def test_ppc_writes_a_page_beside_the_fit(command):
    wf.save(tree(prior_predictive={"y": np.arange(60.0).reshape(1, 20, 3)}), "run/prior.nc")
    assert command("ppc", "run/prior.nc", "--diff", "ecdf").status == 0
    assert "ECDF minus median" in Path("run/prior.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("loo absent.nc", "no file at absent.nc"),
        ("summary table.csv", "cannot read table.csv"),
        ("loo fit.nc --scale bits", "bits"),
        ("loo fit.nc --outcome z", "no outcome named z"),
        ("ppc fit.nc", "no prior_predictive group"),
        ("compare fit.nc fit.nc", "two fits are named"),
    ],
)
def test_a_mistake_gives_status_2_and_no_traceback(command, arguments, message):
    wf.save(fit_with_elpd([0.0]), "fit.nc")
    Path("table.csv").write_text("y\n1\n")
    done = command(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert "Traceback" not in done.err


def test_a_bug_is_not_taken_for_a_failed_check(command, monkeypatch):
    monkeypatch.setattr("workflow.steps.storage.load", lambda path: 1 / 0)
    done = command("diagnose", "fit.nc")
    assert done.status == 3
    assert "ZeroDivisionError" in done.err


def test_doctor_fails_with_a_fix_where_cmdstan_is_missing(command, monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "absent"))
    done = command("doctor")
    assert done.status == 1
    assert "not ready" in done.out
