"""Real signals to the command. Each piece of work would last for hours, so an end is the signal's doing."""

import os
import signal
import subprocess

import loky
import pytest

import workflow as wf
from tests.faults.children import DATA, PROGRAM, command, settings, wait_until
from workflow.cli.interrupts import ending_cleanly
from workflow.engines.cache import builds_folder
from workflow.engines.cmdstan.process import Job, run

ENDLESS = 2_000_000_000


def ctrl_c(child):
    """A terminal signals the whole job."""
    os.killpg(child.pid, signal.SIGINT)
    return 130


def interrupt_python_alone(child):
    os.kill(child.pid, signal.SIGINT)
    return 130


def terminate(child):
    os.kill(child.pid, signal.SIGTERM)
    return 143


def hang_up(child):
    os.kill(child.pid, signal.SIGHUP)
    return 129


def assert_ends_cleanly(child, ending, files=()):
    expected = ending(child)
    assert child.status() == expected, child.errors()
    wait_until(lambda: not child.descendants())
    assert child.files() == list(files)
    assert "Traceback" not in child.errors()
    assert "Error" not in child.errors()


def interrupted_while_starting(folder):
    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            os.kill(os.getpid(), signal.SIGINT)

    subprocess.Popen = Interrupted
    with pytest.raises(KeyboardInterrupt):
        run([Job(["sleep", "600"], folder, folder / "log", dict(os.environ))])


def test_just_as_a_process_starts(start, tmp_path):
    child = start(interrupted_while_starting, tmp_path)
    assert child.status() == 0, child.errors()
    assert not child.descendants()


@pytest.mark.cmdstan
@pytest.mark.parametrize("ending", [ctrl_c, terminate])
def test_during_a_compile(start, tmp_path, ending):
    # No other test compiles this, and this one never finishes.
    (tmp_path / "new.stan").write_text(f"parameters {{ real never_{os.getpid()}; }}")
    child = start(command, "compile", tmp_path / "new.stan", "--engine=cmdstan")
    compiler = child.wait_for_process("model.hpp")
    scratch = compiler.environ()["TMPDIR"]
    assert scratch.startswith(str(builds_folder()))
    assert_ends_cleanly(child, ending)
    assert not os.path.exists(scratch)


@pytest.mark.parametrize("ending", [ctrl_c, terminate, hang_up])
def test_during_sampling(start, model, engine, ending):
    arguments = ["sample", PROGRAM, *settings(), f"--engine={engine}", "--draws=1", "--thin=1000000000"]
    child = start(command, *arguments, watch="run_nuts")
    child.wait_for_the_watched_call()
    if engine == "cmdstan":
        child.wait_for_process("thin=1000000000")
    assert_ends_cleanly(child, ending)


@pytest.mark.parametrize("ending", [ctrl_c, interrupt_python_alone])
def test_during_generated_quantities(start, model, engine, ending):
    arguments = [
        "sample",
        PROGRAM,
        *settings(work=ENDLESS),
        f"--engine={engine}",
        "--warmup=20",
        "--chains=1",
    ]
    child = start(command, *arguments, watch="own_quantities")
    child.wait_for_the_watched_call()
    if engine == "cmdstan":
        child.wait_for_process("generate_quantities")
    assert_ends_cleanly(child, ending)


def test_inside_a_loop_that_the_embedded_engine_never_leaves(start, tmp_path):
    (tmp_path / "loop.stan").write_text("""
        transformed data { real x = 1; while (x > 0) x = cos(x); }
        parameters { real mu; }
        model { mu ~ normal(x, 1); }
    """)
    child = start(command, "sample", tmp_path / "loop.stan", "--engine=embedded")
    child.wait_for(lambda: "Sampling" in child.errors())
    child.wait_until_busy()
    assert_ends_cleanly(child, ctrl_c)


def test_during_sbc(start, tmp_path):
    out = tmp_path / "trials"
    child = start(command, "sbc", PROGRAM, *settings(), "--engine=embedded", "--trials=400", f"--out={out}")
    child.wait_for(lambda: any(out.glob("trial-*")))
    assert_ends_cleanly(child, ctrl_c)
    assert {file.suffix for file in out.iterdir()} == {".json"}


@pytest.mark.skipif(loky.cpu_count() < 2, reason="one core needs no workers")
def test_while_the_workers_of_sbc_are_starting(start):
    child = start(command, "sbc", PROGRAM, *settings(), "--engine=embedded")
    worker = child.wait_for_process("loky.backend.popen_loky_posix")
    child.wait_for(lambda: worker.cpu_times().user > 0.05)
    assert_ends_cleanly(child, ctrl_c)


def save_for_ever(fit):
    try:
        with ending_cleanly():
            while True:
                wf.save(fit, "fit.nc")
    except KeyboardInterrupt:
        raise SystemExit(130) from None


@pytest.mark.parametrize("ending", [ctrl_c, terminate])
def test_during_a_save(start, ending):
    fit = wf.sample(wf.compile_model(PROGRAM, engine="embedded"), DATA, chains=1, draws=50, warmup=50, seed=1)
    child = start(save_for_ever, fit)
    child.wait_for((child.work / "fit.nc").exists)
    assert_ends_cleanly(child, ending, ["fit.nc"])
    assert wf.load(child.work / "fit.nc").identical(fit)
