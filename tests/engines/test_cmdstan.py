"""Finding, installing and compiling with CmdStan, and what only it can run."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

from tests.engines.programs import SHORT, pooled
from workflow.engines import Inputs, doctor, get_engine, install_cmdstan
from workflow.engines.cmdstan import build, install
from workflow.engines.cmdstan.toolchain import installed_marker
from workflow.errors import EngineError, SourceError
from workflow.language import parse, read_source

TUPLES = """
data { real centre; }
parameters { array[2] tuple(real, vector[2]) pairs; complex z; }
transformed parameters { tuple(real<lower=0>, complex) both = (exp(pairs[2].1), z); }
model {
  for (i in 1:2) { pairs[i].1 ~ normal(centre + i, 0.01); pairs[i].2 ~ normal([10 * i, -10 * i], 0.01); }
  [get_real(z), get_imag(z)] ~ normal([3, 4], 0.01);
}
generated quantities { real size = abs(z); }
"""


def fit_from_cache(cache, scratch, centre):
    """In a worker. Only the builds move: CmdStan stays where it is installed."""
    build.builds_folder, tempfile.tempdir = lambda: cache, str(scratch)
    program, given = get_engine("cmdstan").build(parse(TUPLES)), Inputs({"centre": centre})
    draws = pooled(program.sample(given, SHORT, progress=False))
    return draws, program.generate(given, draws, count=100, seed=1).values


@pytest.mark.cmdstan
def test_four_fits_at_once_from_a_cold_cache(tmp_path):
    cache, scratch, centres = tmp_path / "caché (mine)", tmp_path / "scratch with a space", [0, 5, 10, 15]
    scratch.mkdir()
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        fits = list(pool.map(fit_from_cache, [cache] * 4, [scratch] * 4, centres))
    for centre, (draws, outputs) in zip(centres, fits, strict=True):
        assert draws["pairs.1"].mean(axis=0) == pytest.approx([centre + 1, centre + 2], abs=0.05)
        assert draws["pairs.2"].mean(axis=0) == pytest.approx(np.array([[10, -10], [20, -20]]), abs=0.05)
        assert outputs["size"] == pytest.approx(np.abs(draws["z"]))
        assert outputs["both.1"] == pytest.approx(np.exp(draws["pairs.1"][:, 1]))
        assert outputs["both.2"].mean() == pytest.approx(3 + 4j, abs=0.05)
    kept = [file.name for file in cache.rglob("*") if file.is_file() and file.stat().st_size]
    assert sorted(set(kept) - {"ready"}) == ["checksum", "model", "program.stan"]
    assert not list(scratch.iterdir())


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """The C++ texts that reach make, which is faked."""
    texts = []

    def make(toolchain, scratch, *arguments):
        target = arguments[-1]
        if target != "build":
            texts.append((scratch / "model.hpp").read_text())
            write_executable(Path(target))

    monkeypatch.setattr(build, "builds_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(build, "_make", make)
    return texts


def write_executable(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n")
    path.chmod(0o755)


@pytest.mark.cmdstan
def test_a_changed_include_is_rebuilt_and_a_changed_comment_is_not(compiled, tmp_path):
    (tmp_path / "model.stan").write_text("parameters { real mu; }\nmodel {\n#include prior.stan\n}\n")
    counts = []
    for prior in ["mu ~ normal(0, 1);", "// Wide enough\nmu ~ normal(0, 1);", "mu ~ normal(0, 2);"]:
        (tmp_path / "prior.stan").write_text(prior)
        get_engine("cmdstan").build(parse(read_source(tmp_path / "model.stan")))
        counts.append(len(compiled))
    assert counts == [1, 1, 2]


@pytest.mark.cmdstan
def test_stancs_optimiser_cannot_be_turned_on(compiled, monkeypatch):
    monkeypatch.setenv("STANCFLAGS", "--O1")
    get_engine("cmdstan").build(parse("parameters { real mu; }"))
    assert "stancflags" in compiled[0]
    assert "--O1" not in compiled[0]


@pytest.mark.cmdstan
def test_stancs_error_is_at_the_users_line(compiled):
    with pytest.raises(SourceError, match=r"(?s)line 4: semantic error.*sgima"):
        get_engine("cmdstan").build(parse("parameters { real mu; }\n\n\nmodel { mu ~ normal(0, sgima); }"))


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    for name in ("CMDSTAN", "MAKE", "CXX"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "PATH", "STAN_WORKFLOW_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))


def fake_cmdstan(folder, version="2.39.0"):
    write_executable(folder / "bin" / "stanc")
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")


def test_without_cmdstan_the_default_is_embedded_and_doctor_gives_the_fix(bare_machine):
    assert get_engine().name == "embedded"
    assert not doctor().ok
    assert "`stan-workflow install`" in str(doctor())
    with pytest.raises(EngineError, match=r"not installed.*`stan-workflow install`"):
        get_engine("cmdstan")


@pytest.mark.parametrize(
    ("version", "tools", "problem"),
    [
        ("2.39.0", [], "make is not on PATH"),
        ("2.39.0", ["make"], r"C\+\+ compiler"),
        ("2.30.1", [], "2.37 or later"),
    ],
)
def test_a_cmdstan_that_cannot_be_used_gets_one_message(
    bare_machine, monkeypatch, tmp_path, version, tools, problem
):
    fake_cmdstan(tmp_path / "cmdstan", version)
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "cmdstan"))
    for tool in tools:
        write_executable(tmp_path / tool)
    with pytest.raises(EngineError, match=f"{problem}.*`stan-workflow install`"):
        get_engine("cmdstan")


def test_installing_fetches_once_and_precompiles_headers(bare_machine, monkeypatch, tmp_path):
    fetched, calls = [], tmp_path / "calls"

    def fetch(prefix, downloads):
        fetched.append(prefix)
        fake_cmdstan(prefix / "bin" / "cmdstan")
        (prefix / "conda-meta").mkdir()
        write_executable(prefix / "bin" / "any-c++")
        write_executable(prefix / "bin" / "make")
        (prefix / "bin" / "make").write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')

    monkeypatch.setattr(install, "_fetch", fetch)
    assert install_cmdstan() == install_cmdstan() == doctor().toolchain
    assert len(fetched) == 1
    assert "PRECOMPILED_HEADERS=true" in calls.read_text()
    assert get_engine().name == "cmdstan"
    # An installation that was cut off is not used, and is made again.
    installed_marker().unlink()
    assert get_engine().name == "embedded"
    install_cmdstan()
    assert len(fetched) == 2


def test_a_cache_that_make_cannot_use_is_refused(bare_machine, monkeypatch, tmp_path):
    monkeypatch.setenv("STAN_WORKFLOW_CACHE", str(tmp_path / "a:b"))
    with pytest.raises(EngineError, match=r"':'.*STAN_WORKFLOW_CACHE"):
        install_cmdstan()
