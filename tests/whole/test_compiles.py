"""How often the C++ compiler runs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import workflow as wf
from tests.calibration.programs import DATA, NORMAL_MEAN
from workflow.engines.cmdstan import engine
from workflow.engines.cmdstan.toolchain import find_toolchain

pytestmark = pytest.mark.cmdstan

# It notes each compile, and hands over the real cache's build if the program is that one.
MAKE = """#!/bin/sh
for target; do :; done
[ "$target" = build ] && exit
echo "$target" >> "{log}"
cmp "$(dirname "$target")/program.stan" "{built.parent}/program.stan" && cp "{built}" "$target"
"""
Y = [[0.3, -1.2], [1.1, 0.4], [-0.2, -0.7], [0.9, 0.1], [0.5, -1.6]]
SHORT = {"chains": 2, "warmup": 200, "draws": 300, "seed": 1}


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """An empty cache, and the count of compiles into it by this process and its workers."""
    built, compile_program = [], engine.compile_program
    with monkeypatch.context() as patch:
        patch.setattr(engine, "compile_program", lambda *given: built.append(compile_program(*given)))
        wf.compile_model(code=NORMAL_MEAN, engine="cmdstan").build()
    log, make = tmp_path / "log", tmp_path / "make"
    log.touch()
    make.write_text(MAKE.format(log=log, built=built[0]))
    make.chmod(0o755)
    monkeypatch.setenv("CMDSTAN", str(find_toolchain().cmdstan))
    monkeypatch.setenv("MAKE", str(make))
    monkeypatch.setenv("STAN_WORKFLOW_CACHE", str(tmp_path / "cache"))
    return lambda: len(log.read_text().splitlines())


def every_step(code, folder, sbc_executor):
    model = wf.compile_model(code=code, engine="cmdstan")
    wf.prior_predictive(model, DATA, draws=100, seed=1)
    fits = {f"{noise}": wf.sample(model, DATA | {"noise": noise, "y": Y}, **SHORT) for noise in (1, 2)}
    fit = wf.load(wf.save(fits["1"], folder / "fit.nc"))
    wf.diagnose(fit)
    wf.plot.predictive_ecdf(fit)
    wf.compare(fits)
    wf.evidence(fit)
    with ThreadPoolExecutor(2) as threads:
        wf.kfold(fit, k=2, executor=threads)
    wf.sbc(model, DATA, trials=2, executor=sbc_executor, **SHORT)


@pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")
def test_the_whole_workflow_compiles_once_and_a_rerun_never(compiles, tmp_path):
    every_step(NORMAL_MEAN, tmp_path, sbc_executor=None)
    assert compiles() == 1
    with ThreadPoolExecutor(1) as thread:
        every_step("// Only a comment is new.\n" + NORMAL_MEAN, tmp_path, thread)
    assert compiles() == 1
