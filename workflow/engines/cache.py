"""The user's cache, which holds CmdStan and compiled programs, and which processes and threads share.

    cmdstan-VERSION-COMPILER/     the installation
    builds/TOOLCHAIN/PROGRAM/     an entry: one compiled program. Both names are digests.

The user may name a folder that holds other things, so each folder that we may delete from has a tag.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from workflow.errors import EngineError

if TYPE_CHECKING:
    from filelock import BaseFileLock

CACHE_VARIABLE = "STAN_WORKFLOW_CACHE"
TAG = "made-by-stan-workflow"
PARTIAL = "-partial"

_leases: dict[Path, BaseFileLock] = {}


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("stan-workflow")


def builds_folder() -> Path:
    return cache_folder() / "builds"


@contextmanager
def locked(entry: Path, *, wait: bool = True) -> Iterator[bool]:
    """Keep other threads and processes from writing an entry. Without `wait`, False means it is busy."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        lock = _lock(entry.with_name(entry.name + ".lock"))
        try:
            yield _acquired(lock, wait)
        finally:
            lock.release()
    except OSError as error:
        raise EngineError(
            f"Cannot write to the cache at {entry.parent}: {error}. "
            f"Make room there, or set {CACHE_VARIABLE} to another folder."
        ) from error


def lease(entry: Path) -> None:
    """Mark an entry as used now, and as in use until this process ends. Call this under its lock.

    A lease is a locked file, which the system unlocks however the process ends.
    """
    if entry not in _leases or not os.path.exists(_leases[entry].lock_file):
        _drop_ended_leases(entry)
        _leases[entry] = _lock(entry / f"{uuid.uuid4().hex}.lease")
        _leases[entry].acquire()
    os.utime(entry)


def is_leased(entry: Path) -> bool:
    """Call this under the entry's lock."""
    return not all(map(_has_ended, entry.glob("*.lease")))


def _drop_ended_leases(entry: Path) -> None:
    for file in filter(_has_ended, entry.glob("*.lease")):
        file.unlink(missing_ok=True)


def _has_ended(lease_file: Path) -> bool:
    lock = _lock(lease_file)
    ended = _acquired(lock, wait=False)
    lock.release()
    return ended


def _lock(file: Path) -> BaseFileLock:
    from filelock import FileLock

    return FileLock(file, thread_local=False)


def _acquired(lock: BaseFileLock, wait: bool) -> bool:
    try:
        lock.acquire(blocking=wait)
    except TimeoutError:
        return False
    return True
