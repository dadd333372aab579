"""Running the command in a process of its own, to which a test can do real harm.

The processes are forked from one that has imported the package, which saves each of them seconds.
"""

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

PROGRAM = Path(__file__).with_name("faults.stan")
DATA = {"y": [1.0, 2.0, 3.0], "refuse": 0, "work": 0}
PATIENCE = 120

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [__name__, "pytest", "h5netcdf", "h5py", "workflow.cli", "workflow.steps.sample", "workflow.steps.sbc"]
)


def settings(**changes):
    return [f"--set={name}={value}" for name, value in (DATA | changes).items()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def command(*arguments):
    from workflow.cli import main

    sys.argv = ["stan-workflow", *map(str, arguments)]
    main()


def limit_file_size(size):
    """A full disk, as far as this process and its children can tell. Python ignores the signal by itself."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Child:
    """Works in `folder`/work, with `folder`/scratch as its TMPDIR. It leads a session of its own."""

    def __init__(self, folder, function, *arguments, watch=None):
        self.folder, self.work, self.scratch = folder, folder / "wörk here", folder / "scrätch (1)"
        for each in (self.work, self.scratch):
            each.mkdir(exist_ok=True)
        (folder / "errors").touch()
        environment = os.environ | {"TMPDIR": str(self.scratch)}
        self._process = FORKS.Process(
            target=_start, args=(folder, self.work, environment, watch, function, arguments)
        )
        self._process.start()
        self.pid = self._process.pid

    def wait_for(self, condition):
        def is_met():
            assert self._process.is_alive(), self.errors()
            return condition()

        return wait_until(is_met)

    def wait_for_the_watched_call(self):
        self.wait_for((self.folder / "reached").exists)

    def wait_for_process(self, word):
        """The first descendant that has this word in its command line."""

        def matches(process):
            with suppress(psutil.Error):
                return any(Path(part).name == word for part in process.cmdline())

        return self.wait_for(lambda: next(filter(matches, self.descendants()), None))

    def wait_until_busy(self):
        """Until it has computed for half a second more."""
        process = psutil.Process(self.pid)
        before = process.cpu_times().user
        self.wait_for(lambda: process.cpu_times().user > before + 0.5)

    def descendants(self):
        """Also those that have lost their parent."""

        def is_ours(process):
            with suppress(psutil.Error):
                return process.pid != self.pid and process.environ().get("CHILD_OF") == str(self.folder)

        return list(filter(is_ours, psutil.process_iter()))

    def status(self):
        self._process.join(PATIENCE)
        return self._process.exitcode

    def errors(self):
        return (self.folder / "errors").read_text()

    def files(self):
        return sorted(file.name for each in (self.work, self.scratch) for file in each.rglob("*"))

    def kill(self):
        self._process.kill()
        for process in self.descendants():
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _start(folder, work, environment, watch, function, arguments):
    os.setsid()
    os.chdir(work)
    os.environ.clear()
    os.environ.update(environment, CHILD_OF=str(folder))
    tempfile.tempdir = None
    os.dup2(os.open(folder / "errors", os.O_WRONLY | os.O_TRUNC), 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A test run in the background inherits signals that are ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if watch:
        threading.Thread(target=_tell_when_in, args=(watch, folder / "reached"), daemon=True).start()
    function(*arguments)


def _tell_when_in(name, flag):
    """Raise the flag once the main thread is seen inside a function of this name."""

    def is_inside():
        stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident])
        return any(frame.f_code.co_name == name for frame, _ in stack)

    wait_until(is_inside)
    flag.touch()
