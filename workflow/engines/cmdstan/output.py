"""Reading what CmdStan writes: its CSV files and its log."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workflow.engines.backend import Leg, Table, Trace
from workflow.engines.cmdstan import commands
from workflow.engines.cmdstan.process import Job
from workflow.engines.messages import PRINT_MARK
from workflow.engines.progress import Report
from workflow.errors import MachineError

# Stan ends the message of an exception, which may take several lines, with its place.
_EXCEPTION = re.compile(r"^ *Exception: .*?\(in '[^']*', line [^)]*\)$", re.MULTILINE | re.DOTALL)
_NO_STEP_SIZE = re.compile(r"^Exception initializing step size\.\n(.*)", re.MULTILINE)
_ITERATION = re.compile(rb"^(?:Chain \[(\d+)\] )?Iteration: +(\d+) /", re.MULTILINE)


def read_csv(file: Path, expected_rows: int | None = None) -> tuple[list[str], Table]:
    """Names and values. A run that stopped early may have left no rows, or no names."""
    lines = _lines(file, expected_rows)
    names = lines[0].rstrip("\n").split(",") if lines else []
    return names, np.loadtxt(lines[1:], delimiter=",", ndmin=2) if lines[1:] else np.empty((0, len(names)))


def _lines(file: Path, expected_rows: int | None) -> list[str]:
    with file.open(errors="replace") as text:
        lines = [line for line in text if line.endswith("\n") and not line.startswith("#")]
    # CmdStan exits with success even if it could not write.
    if expected_rows not in (None, len(lines) - 1):
        raise MachineError(
            f"CmdStan's output is cut off before its {expected_rows} draws. "
            f"Make room in {file.parent.parent}, or set TMPDIR to another folder."
        )
    return lines


def read_chains(files: Sequence[Path], rows: int) -> tuple[list[str], Table]:
    """Names, and values by (chain, row, column)."""
    chains = [read_csv(file, rows) for file in files]
    return chains[0][0], np.stack([table for _, table in chains])


def read_trace(folder: Path, leg: Leg, parameters: Sequence[str]) -> Trace | None:
    """After the sampler's statistics, a trace file holds positions, momenta, and gradients of -lp."""
    rows = leg.settings.iterations
    names, table = read_chains([commands.trace_file(folder, chain) for chain in leg.chain_ids], rows)
    statistics = {name: table[..., column] for column, name in enumerate(names) if name.endswith("__")}
    points, _, gradients = np.split(table[..., len(statistics) :], 3, axis=-1)
    if not points.size:
        return None
    # The parameters come first among the outputs.
    last = [_lines(commands.output_file(folder, chain), rows)[-1] for chain in leg.chain_ids]
    ends = np.loadtxt(last, delimiter=",", ndmin=2)[:, len(statistics) :][:, : len(parameters)]
    return Trace(points, -gradients, statistics, ends)


def exceptions(job: Job) -> list[str]:
    """What the program threw, in order."""
    return _EXCEPTION.findall("\n".join(job.lines()))


def why_no_step_size(job: Job) -> str | None:
    """CmdStan leaves such a chain without draws, and exits with success."""
    found = _NO_STEP_SIZE.search("\n".join(job.lines()))
    return found[1] if found else None


def last_words(job: Job) -> str:
    """Why a run stopped: its last exception, or else its last line."""
    said = exceptions(job) or [
        line for line in job.lines() if line.strip() and not line.startswith(PRINT_MARK)
    ]
    return said[-1] if said else "CmdStan gave no reason."


class Watcher:
    """Reports the progress that the chains have logged since it was last called. Each job runs a group."""

    def __init__(self, jobs: Sequence[Job], groups: Sequence[range], report: Report) -> None:
        self._groups = {job.log: group for job, group in zip(jobs, groups, strict=True)}
        self._read = dict.fromkeys(self._groups, 0)
        self._first_id, self._report = groups[0][0], report

    def __call__(self) -> None:
        for path, group in self._groups.items():
            if path.exists():
                with path.open("rb") as log:
                    log.seek(self._read[path])
                    latest = dict(_ITERATION.findall(log.read()))
                    self._read[path] = log.tell()
                for chain_id, done in latest.items():
                    self._report(1 + int(chain_id or group[0]) - self._first_id, int(done))


def initialization_failure(job: Job) -> str | None:
    """Why Stan rejected the last starting point, if the chain never started."""
    reason = None
    explaining = False
    for line in job.lines():
        if line.startswith(("Gradient evaluation took", "Iteration:")):
            return None
        if line.startswith(("Rejecting initial value", "Unrecoverable error")):
            explaining = True
        elif explaining and line.strip() and "Error evaluating the log probability" not in line:
            reason, explaining = line.strip(), False
    return reason
