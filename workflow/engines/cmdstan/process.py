"""Running commands side by side, so that none outlives a failure or Ctrl-C."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workflow.engines.interface import INSTALL_COMMAND
from workflow.errors import EngineError, MachineError

LONGEST_PAUSE = 0.02
# Unlike a crash, these come from outside the program.
KILLS = [getattr(signal, name) for name in ("SIGKILL", "SIGTERM", "SIGXFSZ") if hasattr(signal, name)]


@dataclass(frozen=True)
class Job:
    """A command, whose output and errors both go to `log`.

    With `has_children` it gets a process group of its own, so that they can be stopped with it.
    """

    command: Sequence[str]
    folder: Path
    log: Path
    environment: Mapping[str, str]
    has_children: bool = False

    def lines(self) -> Iterator[str]:
        if self.log.exists():
            with self.log.open(errors="replace") as log:
                yield from (line.rstrip("\n") for line in log)


@dataclass(frozen=True)
class Failure:
    job: Job
    status: int

    @property
    def signal(self) -> str | None:
        return signal.strsignal(-self.status) if self.status < 0 else None


def run(
    jobs: Sequence[Job], *, parallel: int = 1, watch: Callable[[], None] = lambda: None
) -> Failure | None:
    """Run the jobs, calling `watch` meanwhile. The first to fail stops the rest."""
    waiting = list(jobs)
    running: dict[subprocess.Popen[bytes], Job] = {}
    started = time.monotonic()

    def start(job: Job) -> None:
        running[_start(job)] = job

    # Ctrl-C cannot land on another thread, so no process is started without being noted.
    starter = ThreadPoolExecutor(1)
    try:
        # Until a pool has finished starting its thread, it does not wait for it.
        starter.submit(os.getpid)
        while waiting or running:
            while waiting and len(running) < parallel:
                starter.submit(start, waiting.pop(0)).result()
            # A run of a few milliseconds should not wait out a long pause.
            time.sleep(min(LONGEST_PAUSE, 0.0005 + (time.monotonic() - started) / 20))
            for process in [process for process in running if process.poll() is not None]:
                job = running.pop(process)
                if -process.returncode in KILLS:
                    raise MachineError(
                        f"CmdStan was ended by a signal ({signal.strsignal(-process.returncode)}). "
                        "If memory or disk space ran out, free some."
                    )
                if process.returncode != 0:
                    return Failure(job, process.returncode)
            watch()
        return None
    finally:
        starter.shutdown()
        for process, job in running.items():
            _stop(process, job)


def _start(job: Job) -> subprocess.Popen[bytes]:
    try:
        with job.log.open("wb") as log:
            return subprocess.Popen(
                job.command,
                cwd=job.folder,
                env=job.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=job.has_children,
            )
    except OSError as error:
        raise EngineError(
            f"Cannot run {job.command[0]}: {error.strerror}. "
            f"If CmdStan's installation is damaged, `{INSTALL_COMMAND} --force` mends it."
        ) from error


def _stop(process: subprocess.Popen[bytes], job: Job) -> None:
    # On SIGTERM, unlike SIGKILL, make deletes a target that is half written.
    with suppress(ProcessLookupError):
        if job.has_children and hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.kill()
    process.wait()
