"""The commands that calibrate a program and check a fit against its data."""

from pathlib import Path

import workflow as wf

PROGRAM = """
data { int N; vector[N] y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }
"""


def test_sbc_exits_with_one_when_the_test_fails(command, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    Path("model.stan").write_text(PROGRAM)
    Path("noisy.stan").write_text(PROGRAM.replace("mu, 1", "mu, 20"))
    call = ["sbc", "model.stan", "--engine", "embedded", "--set", "N=3", "--trials", 12, "--seed", 1]
    right, wrong = command(*call, "--out", "run"), command(*call, "--simulator", "noisy.stan")
    assert (right.status, wrong.status) == (0, 1)
    assert "FAILED for mu" in wrong.out
    assert len(list(Path("run").glob("trial-*.json"))) == 12


def test_the_checks_of_a_saved_fit(command):
    model = wf.compile_model(code=PROGRAM, engine="embedded")
    wf.save(wf.sample(model, {"y": [7.5, 8, 8.5]}, draws=250, seed=1), "fit.nc")
    assert float(command("pvalue", "fit.nc", "--statistic", "mean").out.split()[-1]) < 0.02
    assert "LOO-PIT of y, from 3 observations" in command("loo-pit", "fit.nc").out
    sensitivity = command("sensitivity", "fit.nc")
    assert sensitivity.status == 1
    assert "prior-data conflict" in sensitivity.out
