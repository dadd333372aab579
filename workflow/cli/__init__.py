"""The stan-workflow command: one subcommand for each step. Nothing heavy is imported until a step runs."""

import errno
import os
import sys
import traceback
import warnings

import typer

import workflow as wf
from workflow.cli import checking, comparing, programs, reporting, running
from workflow.cli.interrupts import ending_cleanly
from workflow.cli.output import Status, tell
from workflow.garbage import collect_garbage_rarely

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    help="Carry one plain Stan program through the Bayesian workflow.",
    epilog="Exit status: 0 fine, 1 a check failed, 2 a mistake in the input, 3 a bug in stan-workflow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Rich would double the time that --help takes.
    rich_markup_mode=None,
)
for commands in (reporting, programs, running, checking, comparing):
    app.add_typer(commands.app)


def _run() -> None:
    try:
        try:
            app(prog_name="stan-workflow")
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        # Or Python would try to write the rest as it exits, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise wf.WorkflowError(f"cannot write the output: {error.strerror}; check the free space") from error


def main() -> None:
    collect_garbage_rarely()
    with warnings.catch_warnings(), ending_cleanly():
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
        try:
            _run()
        except wf.WorkflowError as error:
            tell(f"Error: {error}")
            sys.exit(Status.USER_MISTAKE)
        except Exception:
            tell(f"{traceback.format_exc()}This is a bug in stan-workflow. Please report it.")
            sys.exit(Status.OUR_BUG)
