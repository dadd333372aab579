"""Freeing the cache: down to its cap after each compile, or all of it on request."""

import math
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workflow.engines.cache import PARTIAL, TAG, builds_folder, cache_folder, is_leased, locked
from workflow.engines.cmdstan.toolchain import COMPLETE
from workflow.errors import EngineError

CAP_VARIABLE = "STAN_WORKFLOW_CACHE_MB"
DEFAULT_CAP_MB = 1000
MB = 10**6


@dataclass(frozen=True)
class Cleaned:
    """`programs` were removed and `in_use` were kept. `cmdstan` says whether an installation went too."""

    cache: Path
    freed_bytes: int
    programs: int
    in_use: int
    cmdstan: bool

    def __str__(self) -> str:
        removed = _programs(self.programs) + (" and CmdStan" if self.cmdstan else "")
        text = f"Removed {removed} from {self.cache}, which freed {self.freed_bytes / MB:,.1f} MB."
        if self.in_use:
            text += f"\nKept {_programs(self.in_use)} in use by a running process, and the CmdStan they need."
        return text


def clean(*, cmdstan: bool = False) -> Cleaned:
    """Remove the compiled programs that no running process has loaded; with `cmdstan`, our CmdStan too.

    Nothing is removed that stan-workflow did not make.
    """
    outcomes = [_remove(entry) for entry in _entries()]
    freed = [size for size in outcomes if size is not None]
    in_use = len(outcomes) - len(freed)
    # A compiled program loads libraries from the installation each time it starts.
    tags = list(cache_folder().glob(f"cmdstan-*/{TAG}")) if cmdstan and not in_use else []
    installed = sum(_uninstall(tag.parent) for tag in tags)
    return Cleaned(cache_folder(), sum(freed) + installed, len(freed), in_use, bool(tags))


def cap_in_bytes() -> float:
    text = os.environ.get(CAP_VARIABLE) or str(DEFAULT_CAP_MB)
    try:
        megabytes = float(text)
    except ValueError:
        megabytes = math.nan
    if not megabytes >= 0:
        raise EngineError(f"{CAP_VARIABLE} is {text!r}; set it to a number of megabytes, such as 1000.")
    return megabytes * MB


def trim(cap: float) -> None:
    """Remove the programs that were used longest ago, until the rest take at most `cap` bytes."""
    entries = sorted(_entries(), key=_last_use)
    total = sum(map(_size, entries))
    for entry in entries:
        if total <= cap:
            return
        # Another user's entry in a shared cache is no reason to fail a compile.
        with suppress(EngineError):
            total -= _remove(entry) or 0


def _entries() -> set[Path]:
    """Also those of which only a compile that was killed is left."""
    return {
        folder.with_name(folder.name.removesuffix(PARTIAL))
        for tag in builds_folder().glob(f"*/{TAG}")
        for folder in tag.parent.iterdir()
        if re.fullmatch(f"[0-9a-f]+({PARTIAL})?", folder.name)
    }


def _remove(entry: Path) -> int | None:
    """The bytes freed, or None if the entry is in use."""
    with locked(entry, wait=False) as is_free:
        if not is_free or is_leased(entry):
            return None
        return sum(map(_delete, [entry, entry.with_name(entry.name + PARTIAL)]))


def _uninstall(prefix: Path) -> int:
    with locked(prefix):
        return delete_installation(prefix)


def delete_installation(prefix: Path) -> int:
    """The tag goes last, so that what an interruption leaves is still known to be ours."""
    (prefix / COMPLETE).unlink(missing_ok=True)
    freed = sum(_delete(part) for part in list(prefix.iterdir()) if part.name != TAG)
    return freed + _delete(prefix)


def _delete(path: Path) -> int:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return 0
    size = _size(path)
    shutil.rmtree(path)
    return size


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            # Another process may be removing it.
            with suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total


def _last_use(entry: Path) -> float:
    try:
        return entry.stat().st_mtime
    except FileNotFoundError:
        return 0


def _programs(count: int) -> str:
    return f"{count} compiled program{'' if count == 1 else 's'}"
