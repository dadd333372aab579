"""The commands for other methods, the mode and agreement."""

from pathlib import Path

import pytest

PROGRAM = "data { real y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }"


@pytest.fixture
def run(command):
    Path("point.stan").write_text(PROGRAM)

    def on_y(name, y, *options):
        Path("y.json").write_text(f'{{"y": {y}}}')
        finished = command(
            name, "point.stan", "--data", "y.json", "--engine", "embedded", "--seed", 1, *options
        )
        assert finished.status == 0, finished.err
        return finished

    return on_y


def test_agreement_sets_the_exit_status(run, command):
    for file, y, method in [("a.nc", 1, "smc"), ("b.nc", 1, "metropolis"), ("c.nc", 2, "smc")]:
        run("sample", y, "--method", method, "--output", file)
    assert command("agreement", "a.nc", "b.nc").status == 0
    differing = command("agreement", "a.nc", "c.nc")
    assert differing.status == 1
    assert "Disagreement on mu" in differing.out


def test_optimize_prints_the_mode(run):
    printed = run("optimize", 1).out
    assert "without the Jacobian" in printed
    assert "0.5000" in printed
