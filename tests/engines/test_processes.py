"""Ctrl-C and progress bars, as a user meets them."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from rich.console import Console

from tests.engines.programs import ROOT, SHORT, cases, inputs

# It says when the first iterations are done, and then would run for hours.
ENDLESS = """
import contextlib, sys
from tests.engines.programs import *
from workflow.engines import executable

report = lambda chain, done: print("running", flush=True)
executable.chain_progress = lambda settings, show: contextlib.nullcontext(report)
cases(sys.argv[1]).sample(inputs(), Nuts(warmup=10**9, draws=1, parallel_chains=2), progress=True)
"""


def test_ctrl_c_leaves_no_process_and_no_file(engine, tmp_path):
    cases(engine)
    python = subprocess.Popen(
        [sys.executable, "-c", ENDLESS, engine],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A test run in the background inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert python.stdout.readline() == b"running\n"
        # To Python alone, as a notebook may send it: the chains must not rely on getting it too.
        python.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in python.communicate(timeout=20)[1]
        with pytest.raises(ProcessLookupError):
            os.killpg(python.pid, 0)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(python.pid, signal.SIGKILL)
    assert not list(tmp_path.iterdir())


def test_a_terminal_shows_a_bar_for_each_chain(engine, monkeypatch):
    screen, terminal = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with open(terminal, "w") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        cases(engine).sample(inputs(), SHORT, progress=True)
    shown = b""
    with open(screen, "rb", buffering=0) as reader, suppress(OSError):
        while more := reader.read(4096):
            shown += more
    assert b"chain 2" in shown
    assert shown.count(b"200/200") >= 2


def test_a_notebook_redraws_one_output_and_then_clears_it(engine, monkeypatch):
    shown = []

    def display(first, display_id):
        shown.append(first)
        return SimpleNamespace(update=shown.append)

    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display, HTML=str))
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("workflow.engines.progress.SECONDS_BETWEEN_NOTEBOOK_UPDATES", 0)
    cases(engine).sample(inputs(), SHORT, progress=True)
    console = Console(force_jupyter=False, width=100)
    with console.capture() as text:
        console.print(shown[-2])
    assert text.get().count("200/200") == 2
    assert shown[-1] == ""
