"""The commands that take a Stan program, run for real on the embedded engine."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import workflow as wf

ROOT = Path(__file__).parents[2]
NORMAL, MIXTURE = (ROOT / "stan_models" / f"{name}.stan" for name in ("normal", "mixture"))
BIMODAL = ROOT / "data" / "bimodal.csv"
EMBEDDED = ("--engine", "embedded")
BRIEF = (*EMBEDDED, "--chains", 2, "--warmup", 300, "--draws", 300, "--seed", 1)


def rows(done):
    assert done.status == 0, done.err
    return list(csv.DictReader(done.out.splitlines()))


def test_every_public_name_resolves():
    assert [name for name in wf.__all__ if not hasattr(wf, name)] == []


def test_the_mixture_beats_one_normal_on_bimodal_data(command):
    for program, settings in [(NORMAL, []), (MIXTURE, ["--set", "K=2"])]:
        done = command("sample", program, "--data", BIMODAL, *settings, *BRIEF)
        assert done.status == 0, done.err
    best, worst = rows(command("compare", "normal.nc", "mixture.nc", "--csv"))
    assert best["model"] == "mixture"
    assert float(worst["diff"]) < -4 * float(worst["dse"])
    # These means made the data.
    for row, truth in zip(
        rows(command("summary", "mixture.nc", "--name", "mu", "--csv")), [-8, 7], strict=True
    ):
        assert float(row["mean"]) == pytest.approx(truth, abs=4 * float(row["sd"]))
    assert command("ppc", "mixture.nc").status == 0


def test_a_lognormal_ties_with_a_normal_on_the_log(command):
    start = "data { int N; vector<lower=0>[N] y; } parameters { real mu; } model { mu ~ normal(0, 1);"
    Path("direct.stan").write_text(start + "y ~ lognormal(mu, 1); }")
    Path("logged.stan").write_text(start + "log(y) ~ normal(mu, 1); target += -log(y); }")
    for program in ["direct.stan", "logged.stan"]:
        done = command("sample", program, "--set", "y=[2,3,4,5,6,7,8,9]", *BRIEF, "--draws", 2000)
        assert done.status == 0, done.err
    _, second = rows(command("compare", "direct.nc", "logged.nc", "--csv"))
    # Without the Jacobian they would differ by log(9!) = 12.8; Monte Carlo error is about 0.04.
    assert float(second["diff"]) == pytest.approx(0, abs=0.2)


def test_sampler_options_and_columns_reach_the_fit(command):
    Path("cells.csv").write_text("id,Length (um)\n1,2.5\n2,3.5\n3,1.0\n")
    Path("inits.json").write_text('{"mu": 2, "sigma": 1}')
    data = ["--data", "cells.csv", "--column", "y=Length (um)"]
    options = ["--max-treedepth", 15, "--inits", "inits.json", "--output", "out/fit.nc"]
    done = command("sample", NORMAL, *data, *BRIEF, *options)
    assert (done.status, done.out) == (0, "")
    fit = wf.load("out/fit.nc")
    assert fit["posterior"]["mu"].shape == (2, 300)
    np.testing.assert_array_equal(fit["observed_data"]["y"], [2.5, 3.5, 1.0])
    assert wf.diagnose(fit).max_treedepth == 15


def test_the_prior_needs_only_sizes(command):
    done = command("prior", MIXTURE, "--set", "N=5", "--set", "K=3", "--draws", 40, *EMBEDDED)
    assert done.status == 0, done.err
    assert wf.load("mixture-prior.nc")["prior_predictive"]["y"].shape == (1, 40, 5)


def test_code_prints_either_program(command):
    assert "log_lik" in command("code", NORMAL).out
    assert "mu = normal_rng(0, 100)" in command("code", NORMAL, "prior").out


def test_check_reports_on_every_file_and_exits_with_the_worst(command):
    Path("flat.stan").write_text("data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }")
    Path("broken.stan").write_text("model {\n  x ~ normal(0, 1);\n}")
    assert command("check", NORMAL, MIXTURE).status == 0
    assert command("check", NORMAL, "flat.stan").status == 1
    done = command("check", "broken.stan", NORMAL, "--json")
    broken, good = json.loads(done.out)
    assert (done.status, broken["ok"], good["ok"]) == (2, False, True)
    assert "broken.stan, line 2" in broken["error"]


def test_the_depfile_lists_included_files(command):
    Path("my parts").mkdir()
    Path("my parts/prior.stan").write_text("mu ~ normal(0, 1);\n")
    Path("m.stan").write_text("parameters { real mu; }\nmodel {\n#include prior.stan\n}\n")
    done = command("compile", "m.stan", "--include-path", "my parts", "--depfile", "built.txt.d", *EMBEDDED)
    assert done.status == 0, done.err
    rule = Path("built.txt.d").read_text().splitlines()[0]
    assert rule.startswith("built.txt: ")
    assert r"my\ parts/prior.stan" in rule


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.stan"], "absent.stan"),
        ([NORMAL, "--data", "absent.csv"], "absent.csv"),
        ([MIXTURE, "--data", BIMODAL], "K"),
        ([MIXTURE, "--data", BIMODAL, "--set", "K"], "as in --set K=2"),
        ([MIXTURE, "--data", BIMODAL, "--set", "K=two"], "must be a number"),
        ([NORMAL, "--data", BIMODAL, "--set", "source=1"], "source"),
        ([NORMAL, "--data", BIMODAL, "--chains", 0], "chains is 0"),
        ([NORMAL, "--data", BIMODAL, "--inits", "absent.json"], "--inits absent.json"),
    ],
)
def test_a_mistake_gives_status_2_and_writes_nothing(command, arguments, message):
    done = command("sample", *arguments, *EMBEDDED)
    assert done.status == 2, done.err
    assert message in done.err.partition("Error: ")[2]
    assert not list(Path().iterdir())
