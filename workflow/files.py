"""The one way in which a result is written to disk: whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workflow.errors import WorkflowError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path`, and its permissions, only once it is written in full."""
    try:
        # A rename would put a plain file in the place of a device or a pipe.
        if path.exists() and not path.is_file():
            raise WorkflowError(f"cannot write {path}: it is a folder or a device; give the path of a file")
        target = path.resolve()
        scratch = target.parent / f".{uuid.uuid4().hex}.partial"
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise WorkflowError(f"cannot write {path}: {reason}; check the path and the free space") from error
