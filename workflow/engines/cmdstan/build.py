"""Compiling programs into the cache, where each is kept under a digest of its text and toolchain."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from workflow.engines.cache import CACHE_VARIABLE, PARTIAL, TAG, builds_folder, cache_folder, lease, locked
from workflow.engines.cleaning import cap_in_bytes, trim
from workflow.engines.cmdstan.process import Job, run
from workflow.engines.cmdstan.toolchain import EXE, OUR_SUFFIX, Toolchain, local_settings
from workflow.engines.interface import INSTALL_COMMAND
from workflow.engines.messages import StancError, span_of_line
from workflow.errors import EngineError, SourceError
from workflow.language.nodes import Span

EXECUTABLE = f"model{EXE}"
CHECKSUM = "checksum"
LOG_LINES_SHOWN = 15
# What `make build` leaves in CmdStan's folder for all programs to share.
SHARED_FILES = (f"src/cmdstan/main{OUR_SUFFIX}.o", f"stan/src/stan/model/model_header.hpp.gch/*{OUR_SUFFIX}*")
SPECIAL_TO_MAKE = re.compile(r"""[\s()'"&:=#$%;,*?|<>`\[\]\\]""")


def compile_program(toolchain: Toolchain, text: str, lines: Sequence[Span | None]) -> Path:
    """The executable of this text, made now unless the cache has it whole. It lasts as long as we run."""
    entry = _builds(toolchain) / _digest(text)
    if not os.access(entry.parent, os.W_OK) and _is_whole(entry):
        # A cache that somebody else has filled.
        return entry / EXECUTABLE
    with locked(entry):
        if not _is_whole(entry):
            cap = cap_in_bytes()
            prepare(toolchain)
            with _scratch_beside(entry) as scratch:
                _translate(toolchain, text, lines, scratch)
                with _plain_name(scratch) as folder:
                    _make(toolchain, scratch, (folder / EXECUTABLE).as_posix())
                _publish(scratch, entry)
            trim(cap)
        lease(entry)
    return entry / EXECUTABLE


def prepare(toolchain: Toolchain, *, force: bool = False) -> None:
    """Build what all programs share, once, so that compiles side by side do not race to build it.

    The sizes of those files are kept, since make takes one that was cut short for up to date.
    """
    ready = _builds(toolchain) / "ready"
    with locked(ready):
        (ready.parent / TAG).touch()
        noted = ready.read_text(errors="replace").splitlines() if ready.exists() else None
        if noted == list(_shared_files(toolchain)) and not force:
            return
        if noted and not force:
            for note, file in _shared_files(toolchain).items():
                if note not in noted:
                    file.unlink()
        with _scratch_beside(ready) as scratch:
            _make(toolchain, scratch, "--jobs=2", "build")
            (scratch / ready.name).write_text("\n".join(_shared_files(toolchain)))
            (scratch / ready.name).replace(ready)


def _shared_files(toolchain: Toolchain) -> dict[str, Path]:
    """By their names and sizes. Those of a CmdStan that is not ours are not ours to delete."""
    patterns = SHARED_FILES if toolchain.is_ours else ()
    files = sorted(file for pattern in patterns for file in toolchain.cmdstan.glob(pattern))
    return {f"{file.name} {file.stat().st_size}": file for file in files}


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]


def _builds(toolchain: Toolchain) -> Path:
    return builds_folder() / _digest(repr(toolchain), local_settings(toolchain.cmdstan))


def _checksum(folder: Path) -> bytes:
    return hashlib.sha256((folder / EXECUTABLE).read_bytes()).digest()


def _is_whole(entry: Path) -> bool:
    """A garbled executable may well run, and give wrong numbers."""
    try:
        return os.access(entry / EXECUTABLE, os.X_OK) and _checksum(entry) == (entry / CHECKSUM).read_bytes()
    except OSError:
        return False


@contextmanager
def _plain_name(folder: Path) -> Iterator[Path]:
    """A name for the folder that make can take as a target: its own, or that of a passing link to it."""
    if _is_plain(folder):
        yield folder
        return
    places = (Path(tempfile.gettempdir()), Path("/tmp"))
    place = next((each for each in places if _is_plain(each) and each.is_dir()), None)
    if place is None:
        raise EngineError(
            f"make cannot build in {cache_folder()}, because of a space or a sign in its name. "
            f"Set {CACHE_VARIABLE} to a folder with a plain name."
        )
    with tempfile.TemporaryDirectory(prefix="stan-workflow-", dir=place) as private:
        link = Path(private, "build")
        link.symlink_to(folder, target_is_directory=True)
        yield link


def _is_plain(folder: Path) -> bool:
    return not SPECIAL_TO_MAKE.search(folder.as_posix().removeprefix(folder.drive))


@contextmanager
def _scratch_beside(entry: Path) -> Iterator[Path]:
    """Call this under the entry's lock. The name is fixed, so what a killed run left goes with the next."""
    scratch = entry.with_name(entry.name + PARTIAL)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _translate(toolchain: Toolchain, text: str, lines: Sequence[Span | None], scratch: Path) -> None:
    # stanc is run here and not by make, so that no STANCFLAGS can add --O1, which loses a `return` in a loop.
    (scratch / "program.stan").write_text(text, encoding="utf-8")
    command = [str(toolchain.stanc), "--o=model.hpp", "program.stan"]
    job = Job(command, scratch, scratch / "log", toolchain.environment())
    if run([job]) is None:
        return
    output = "\n".join(job.lines())
    error = StancError.find(output)
    if error is None:
        raise EngineError(
            f"The stanc of CmdStan {toolchain.version} failed:\n{output}\n{_mending(toolchain)}"
        )
    place = span_of_line(error.line, lines) or "generated code"
    raise SourceError(
        f"{place}: {error.kind.lower()} error\n{error.words}\n"
        f"This is the stanc of CmdStan {toolchain.version}; the embedded engine's may know a newer Stan."
    )


def _publish(scratch: Path, entry: Path) -> None:
    """File by file, which keeps the leases on an entry that is being mended. The checksum makes it whole."""
    (scratch / CHECKSUM).write_bytes(_checksum(scratch))
    entry.mkdir(exist_ok=True)
    for name in ("program.stan", EXECUTABLE, CHECKSUM):
        (scratch / name).replace(entry / name)


def _make(toolchain: Toolchain, scratch: Path, *arguments: str) -> None:
    environment = toolchain.environment() | {"TMPDIR": str(scratch)}
    command = toolchain.make_command("--silent", *arguments)
    job = Job(command, toolchain.cmdstan, scratch / "log", environment, has_children=True)
    if run([job]) is not None:
        output = [line[:300] for line in job.lines() if line.strip()]
        errors = [line for line in output if "error" in line.lower()] or output
        raise EngineError(
            f"The C++ build with the CmdStan in {toolchain.cmdstan} failed:\n  "
            + "\n  ".join(errors[-LOG_LINES_SHOWN:])
            + f"\nCheck that there is free disk space and 2 GB of memory. {_mending(toolchain)}"
        )


def _mending(toolchain: Toolchain) -> str:
    if toolchain.is_ours:
        return f"If the installation is damaged, `{INSTALL_COMMAND} --force` mends it."
    return f"For a CmdStan with a compiler that fits it, unset CMDSTAN and run `{INSTALL_COMMAND}`."
