"""What each command loads. Imports are most of the time that a small step takes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

LINE = Path(__file__).parents[2] / "stan_models" / "line.stan"
# Each of these takes a twentieth of a second or more.
HEAVY = {
    *("numpy", "lark", "stanli", "rich", "xarray", "polars", "h5py", "scipy.optimize", "scipy.stats"),
    *("arviz_stats", "arviz", "bokeh", "cmdstanpy", "loky", "rattler"),
}
COMMANDS_IN_TURN = """
import json, sys
import workflow
loaded = {"import": list(sys.modules)}
from workflow.cli import main
for arguments in json.loads(sys.argv[1]):
    sys.argv = ["stan-workflow", *arguments]
    try:
        main()
    except SystemExit as ended:
        assert ended.code in (0, 1), arguments
    loaded[arguments[0]] = list(sys.modules)
json.dump(loaded, open("loaded.json", "w"))
"""
READING = {"numpy", "lark", "stanli"}
FITS = {"numpy", "xarray", "polars", "h5py"}
STATISTICS = {"arviz_stats", "scipy.optimize", "scipy.stats"}


def loaded_after(folder, *commands):
    """One process runs them all, so each has also what those before it loaded."""
    script = [sys.executable, "-c", COMMANDS_IN_TURN, json.dumps(commands)]
    finished = subprocess.run(script, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    loaded = json.loads((folder / "loaded.json").read_text())
    return {command: HEAVY.intersection(modules) for command, modules in loaded.items()}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    (folder / "data.csv").write_text("concentration,rate\n1,1.1\n2,1.8\n3,3.3\n4,3.9\n5,5.2\n")
    sample = ["sample", str(LINE), "--data=data.csv", "--engine=embedded", "--seed=1", "--output=fit.nc"]
    fitting = [["--help"], ["check", str(LINE)], sample, ["ppc", "fit.nc"]]
    scoring = [["loo", "fit.nc"], ["compare", "a=fit.nc", "b=fit.nc"]]
    checking = [["summary", "fit.nc"], ["diagnose", "fit.nc"]]
    return loaded_after(folder, *fitting) | loaded_after(folder, *scoring, *checking)


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("import", set()),
        ("--help", set()),
        ("check", READING),
        ("sample", READING | FITS | {"rich"}),
        ("summary", FITS | STATISTICS),
        ("diagnose", FITS | STATISTICS),
        ("compare", FITS | STATISTICS),
        ("loo", FITS | STATISTICS),
        ("ppc", READING | FITS | {"rich", "bokeh"}),
    ],
)
def test_a_command_loads_no_more_than_it_needs(loaded, command, needed):
    assert loaded[command] <= needed
