"""What the user can mend is a WorkflowError; a fault of ours is an InternalError."""

import sys
import traceback
import warnings
from itertools import takewhile


class WorkflowError(Exception):
    """A problem that the user can mend. The message names the offender and the next step."""


class SourceError(WorkflowError):
    """A mistake in the Stan program."""


class DataError(WorkflowError):
    """Data that cannot be read, or does not fit the program's data block."""


class DerivationError(WorkflowError):
    """A step needs a quantity that cannot be derived exactly from the program."""


class EngineError(WorkflowError):
    """An engine is missing, or Stan could not run the program on this data."""


class MachineError(EngineError):
    """The machine stopped a run, by a kill or a full disk. That says nothing about the program."""


class InternalError(Exception):
    """A bug in stan-workflow."""


class WorkflowWarning(UserWarning):
    """A result was produced, but something about it needs the user's attention."""


def warn(message: str) -> None:
    """Warn at the line of the user's own code that called into this package."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    ours = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("workflow."), frames)
    warnings.warn(message, WorkflowWarning, stacklevel=len(list(ours)) + 1)
