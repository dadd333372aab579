"""Many fits side by side, on this machine's cores or on any `concurrent.futures.Executor`."""

import os
import shutil
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from workflow.errors import WorkflowError
from workflow.garbage import collect_garbage_rarely
from workflow.language import Source
from workflow.steps.model import Model
from workflow.steps.task_progress import task_progress

Caught = list[tuple[type[Warning], str]]

MODELS_KEPT = 8
SECONDS_TO_CONNECT = 10
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
# Tasks start only while this file is in the scratch folder. A worker's children are killed before it is, and
# its next task would start more.
PERMIT = "permit"

_building = threading.Lock()


@dataclass(frozen=True)
class PortableModel:
    """All that a worker needs to build a model, with no file in common."""

    source: str
    engine: str
    observed: tuple[str, ...] | None
    name: str

    @classmethod
    def of(cls, model: Model) -> PortableModel:
        observed = None if model.observed is None else tuple(model.observed)
        return cls(model.source.to_json(), model.engine.name, observed, model.name)

    def model(self) -> Model:
        """Made once in each process."""
        with _building:
            return _built(self)


@lru_cache(MODELS_KEPT)
def _built(portable: PortableModel) -> Model:
    return Model(Source.from_json(portable.source), portable.engine, portable.observed, portable.name)


def task_seed(seed: int, *keys: int) -> int:
    """A seed for one task, which depends on nothing but its keys."""
    return int(np.random.SeedSequence(seed, spawn_key=keys).generate_state(1)[0])


def run_all[Task, Result](
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    executor: Executor | None = None,
    progress: bool = True,
    description: str,
) -> Iterator[tuple[int, Result]]:
    """Each task's index and result, as it finishes.

    The first exception is raised here and cancels the rest, as does leaving the loop. Each distinct
    warning from a worker process is given once. Without `executor`, there is a process for each core.
    """
    tasks = list(tasks)
    if executor is not None and not isinstance(executor, Executor):
        raise WorkflowError(
            f"executor is a {type(executor).__name__}; give a concurrent.futures.Executor. "
            "For a Dask client, that is client.get_executor()."
        )
    warned: set[tuple[type[Warning], str]] = set()
    work = partial(_with_warnings, function)
    with (
        closing(_finished(work, tasks, executor)) as finished,
        task_progress(description, len(tasks), show=progress) as advance,
    ):
        for index, (result, caught) in finished:
            for category, message in caught:
                if (category, message) not in warned:
                    warned.add((category, message))
                    warnings.warn(message, category, stacklevel=2)
            advance()
            yield index, result


def _finished[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], executor: Executor | None
) -> Generator[tuple[int, Result]]:
    pending: dict[Future[Result], int] = {}
    try:
        with workers(executor, len(tasks)) as chosen:
            if chosen is None:
                yield from enumerate(map(function, tasks))
                return
            for index, task in enumerate(tasks):
                pending[chosen.submit(function, task)] = index
            for future in as_completed(pending):
                yield pending.pop(future), future.result()
    except BrokenExecutor as error:
        raise WorkflowError(
            f"A worker process was lost: {error}\nIf memory ran out, pass an executor with fewer workers."
        ) from error
    except CancelledError as error:
        raise WorkflowError("The executor cancelled a task. Check that it is still running.") from error
    finally:
        # A local pool is killed instead, which loky fails to do if it holds a cancelled task.
        if executor is not None and not isinstance(executor, _LocalPool):
            for future in pending:
                future.cancel()


def _with_warnings[Task, Result](function: Callable[[Task], Result], task: Task) -> tuple[Result, Caught]:
    # Catching warnings changes state that all threads share.
    if threading.current_thread() is not threading.main_thread():
        return function(task), []
    with warnings.catch_warnings(record=True) as caught:
        result = function(task)
    return result, [(each.category, str(each.message)) for each in caught]


@dataclass(frozen=True)
class _LocalPool(Executor):
    pool: Executor
    permit: Path

    def submit[Result](
        self, function: Callable[..., Result], /, *arguments: Any, **named: Any
    ) -> Future[Result]:
        return self.pool.submit(_if_permitted, self.permit, partial(function, *arguments, **named))


def _if_permitted[Result](permit: Path, task: Callable[[], Result]) -> Result:
    if not permit.exists():
        raise CancelledError
    return task()


@contextmanager
def workers(
    executor: Executor | None, tasks: int, get_ready: Callable[[], object] | None = None
) -> Iterator[Executor | None]:
    """The executor given; or else a process for each core, or None where this process is enough.

    New processes call `get_ready` at once, so that they load their libraries while the tasks are made.
    """
    if executor is not None:
        yield executor
        return
    # Loky's workers neither fork this process nor rerun its script.
    import loky

    count = min(tasks, loky.cpu_count())
    if count <= 1:
        yield None
        return
    # A worker that is killed cannot remove its own scratch files.
    with tempfile.TemporaryDirectory(prefix="stan-workflow-", ignore_cleanup_errors=True) as scratch:
        (permit := Path(scratch, PERMIT)).touch()
        pool = loky.ProcessPoolExecutor(
            count,
            initializer=_follow_parent,
            initargs=(os.getpid(), scratch),
            env={"TMPDIR": scratch, **dict.fromkeys(THREAD_LIMITS, "1")},
        )
        try:
            # The first task starts the processes.
            with _ctrl_c_held_back():
                for _ in range(count):
                    pool.submit(get_ready or os.getpid)
            yield _LocalPool(pool, permit)
        finally:
            permit.unlink(missing_ok=True)
            pool.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process started meanwhile never gets it, so it prints no traceback if that comes as it loads."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    # Starting this lets Ctrl-C through again.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int, scratch: str) -> None:
    """Leave Ctrl-C to the parent, and clean up if it is killed."""

    def watch() -> None:
        import psutil

        while os.getppid() == parent:
            time.sleep(0.5)
        Path(scratch, PERMIT).unlink(missing_ok=True)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    collect_garbage_rarely()
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise WorkflowError(
            "A scheduler needs Dask, which is not installed. Run: pip install 'stan-workflow[dask]'"
        ) from None
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkflowError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        yield client.get_executor(pure=False)
