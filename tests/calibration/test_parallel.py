"""Tasks on local cores, on other executors, and on a Dask cluster."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import loky
import psutil
import pytest
from distributed import LocalCluster

from tests.calibration.programs import DATA, NORMAL_MEAN, embedded, same, serially
from workflow import WorkflowError, WorkflowWarning, compile_model
from workflow.steps import parallel
from workflow.steps.parallel import PortableModel, dask_executor, run_all
from workflow.steps.sbc import sbc

PATIENCE = 120

# With no `__main__` guard. Each task starts a child of its own, as a CmdStan run does.
ENDLESS_SCRIPT = """
import pathlib, subprocess, sys
import loky
from workflow.steps.parallel import run_all

def task(number):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True)
    pathlib.Path(f"started-{number}").touch()
    child.wait()

loky.cpu_count = lambda: 2
list(run_all(task, range(40), description="tasks"))
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)


def test_local_workers_give_results_and_each_warning_once(two_cores):
    def square(number):
        import warnings

        warnings.warn("look", WorkflowWarning, stacklevel=1)
        return number**2, os.getpid()

    with pytest.warns(WorkflowWarning, match="look") as caught:
        results = dict(run_all(square, [3, 4, 5], description="squares"))
    assert len(caught) == 1
    assert [results[index][0] for index in range(3)] == [9, 16, 25]
    assert not any(psutil.pid_exists(pid) for _, pid in results.values())


def test_a_lost_worker_is_reported(two_cores):
    with pytest.raises(WorkflowError, match="worker process was lost"):
        list(run_all(os._exit, [1, 1], description="exits"))


def test_an_error_cancels_what_has_not_started():
    started, release = [], threading.Event()

    def task(number):
        started.append(number)
        if number == 0:
            raise ValueError("the first")
        release.wait(PATIENCE)

    with ThreadPoolExecutor(1) as executor:
        with pytest.raises(ValueError, match="the first"):
            list(run_all(task, range(10), executor=executor, description="tasks"))
        release.set()
    assert started in ([0], [0, 1])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ending_a_script_leaves_no_process_and_no_file(tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "script.py").write_text(ENDLESS_SCRIPT)
    script = psutil.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    family = [script]
    try:
        wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
        family += script.children(recursive=True)
        script.send_signal(ending)
        wait_until(lambda: all(map(is_gone, family)))
        # A process that was started meanwhile would hold the pipe open.
        script.communicate(timeout=PATIENCE)
    finally:
        for process in family:
            if not is_gone(process):
                process.kill()
        _, errors = script.communicate()
    assert len(family) >= 5
    assert "Exception in thread" not in errors
    assert "InvalidStateError" not in errors
    assert not list(scratch.iterdir())


def test_a_portable_model_needs_no_file_and_is_built_once(tmp_path):
    (tmp_path / "prior.stan").write_text("mu ~ normal(7, 1);")
    (tmp_path / "main.stan").write_text("parameters { real mu; } model {\n#include prior.stan\n}")
    sent = pickle.dumps(PortableModel.of(compile_model(tmp_path / "main.stan", engine="embedded")))
    for file in tmp_path.iterdir():
        file.unlink()
    model = pickle.loads(sent).model()
    assert "normal(7, 1)" in model.source.text
    assert (model.name, model.engine.name) == ("main", "embedded")
    assert pickle.loads(sent).model() is model


def test_a_dask_cluster_that_loses_a_worker_equals_the_serial_run(tmp_path):
    trials, out = 30, tmp_path / "run"
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
    )

    def kill_one():
        wait_until(lambda: len(list(out.glob("trial-*"))) >= 3)
        victim = psutil.Process(cluster.workers[0].pid)
        victim.kill()
        return victim, len(list(out.glob("trial-*")))

    with cluster, dask_executor(cluster.scheduler_address) as executor, ThreadPoolExecutor(1) as killer:
        killing = killer.submit(kill_one)
        result = sbc(embedded(NORMAL_MEAN), DATA, trials=trials, seed=1, executor=executor, out=out)
        victim, done_before = killing.result()
        assert is_gone(victim)
    assert done_before < trials
    assert same(result, serially(NORMAL_MEAN, trials=trials))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(WorkflowError, match=f"Dask scheduler at {address}"), dask_executor(address):
            pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WorkflowError, match=r"stan-workflow\[dask\]"), dask_executor("unused"):
        pass


def test_an_executor_must_be_one():
    with pytest.raises(WorkflowError, match="get_executor"):
        list(run_all(abs, [1], executor=4, description="tasks"))
