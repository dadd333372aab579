"""Running a compiled program, through CmdStan's own methods."""

import json
import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from workflow.engines.backend import (
    CHAINS_IN_ONE_RUN,
    ONE_STEP,
    Leg,
    LostChainError,
    Rows,
    Table,
    Trace,
    declared_data,
    joined_json,
    substream,
    to_json,
)
from workflow.engines.cmdstan import commands, output
from workflow.engines.cmdstan.build import compile_program
from workflow.engines.cmdstan.harness import Harness, Task, harness
from workflow.engines.cmdstan.outlining import outlined
from workflow.engines.cmdstan.process import Failure, Job, run
from workflow.engines.cmdstan.resuming import Attempt, resume
from workflow.engines.cmdstan.toolchain import Toolchain
from workflow.engines.columns import nested
from workflow.engines.embedded.engine import create_backend_factory
from workflow.engines.executable import BuiltProgram
from workflow.engines.interface import Approximation, Executable, Inputs
from workflow.engines.messages import Printed, initialization_error, mark_prints, relocate, run_error
from workflow.engines.progress import Report
from workflow.engines.trees import draws_at_random
from workflow.errors import EngineError
from workflow.language import Program, Span, render

NOT_UNCONSTRAINED = "Bad or missing parameter values, cannot unconstrain."
# Each approximation has its own names for the two log densities.
DENSITY_COLUMNS = {
    "pathfinder": {"lp__": "log_p__", "lp_approx__": "log_q__"},
    "meanfield": {"log_g__": "log_q__"},
    "fullrank": {"log_g__": "log_q__"},
    "laplace": {},
}


@dataclass
class CmdStanEngine:
    toolchain: Toolchain
    name: str = "cmdstan"

    def version(self) -> str:
        return self.toolchain.version

    def build(self, program: Program) -> Executable:
        harnessed = harness(outlined(mark_prints(program)))
        text, lines = render(harnessed.program)
        executable = compile_program(self.toolchain, text, lines)
        # CmdStan has no method that unconstrains.
        return BuiltProgram(
            program,
            partial(CmdStanBackend, harnessed, executable, lines, {}),
            create_backend_factory(program),
        )


@dataclass
class CmdStanBackend:
    """All backends of a program share `described`: its parameters' columns, by the data that size them."""

    harness: Harness
    executable: Path
    lines: Sequence[Span | None]
    described: dict[str, list[str]]
    inputs: Inputs
    printed: Printed

    def parameter_columns(self) -> Sequence[str]:
        return self._parameter_columns

    def run_nuts(self, leg: Leg, report: Report) -> tuple[Sequence[str], Table]:
        with self._chains(leg, report, traced=False) as folder:
            files = [commands.output_file(folder, chain) for chain in leg.chain_ids]
            return output.read_chains(files, leg.settings.draws)

    def explore(self, leg: Leg, report: Report) -> Trace | None:
        if not self._parameter_columns:
            return None
        with self._chains(leg, report, traced=True) as folder:
            return output.read_trace(folder, leg, self._parameter_columns)

    def approximate(self, settings: Approximation) -> tuple[Sequence[str], Table]:
        surplus, tables = commands.surplus_rows(settings), []
        with self._workspace(Task.DENSITY) as folder:
            for chain, init in enumerate(settings.inits, start=1):
                commands.init_file(folder).write_text(to_json(init))
                command = commands.approximation(self.executable, self._seed, settings, chain)
                if stop := self._run(_job(command, folder)):
                    raise EngineError(
                        f"Stan's {settings.algorithm} approximation failed: {stop}\n"
                        'Give other inits or another seed, or use method="nuts".'
                    )
                names, table = output.read_csv(commands.output_file(folder), surplus + settings.draws)
                tables.append(table[surplus:])
        return [DENSITY_COLUMNS[settings.algorithm].get(name, name) for name in names], np.stack(tables)

    def generate(self, parameters: Table, seed: int, transformed: bool) -> Rows:
        if not self._parameter_columns:
            # generate_quantities refuses draws that have no columns.
            return self.simulate(len(parameters), seed)
        program, count = self.harness.program, len(parameters)
        with self._workspace(Task.OUTPUTS if transformed else Task.GENERATED) as folder:
            if not draws_at_random(program.transformed_data):
                rows = resume(count, partial(self._generate, folder, parameters, seed))
            elif not draws_at_random(program.generated_quantities):
                rows = resume(count, partial(self._generate, folder, parameters, None))
            else:
                # generate_quantities seeds both blocks from one number, and ignores the chain's id.
                attempt = partial(self._generate_by_chains, folder, parameters, seed)
                rows = resume(count, attempt, most=CHAINS_IN_ONE_RUN)
        if rows.names:
            return rows
        # No run got as far as naming the columns.
        names = self.simulate(1, seed).names
        return Rows(np.full((count, len(names)), np.nan), rows.errors, names)

    def replay(self, parameters: Table, seed: int) -> Rows:
        return self.generate(parameters, seed, transformed=False)

    def simulate(self, count: int, seed: int) -> Rows:
        with self._workspace(Task.OUTPUTS) as folder:
            return resume(count, partial(self._simulate, folder, seed))

    def log_density(self, parameters: Table) -> Rows:
        if not self._parameter_columns:
            # log_prob refuses a program that has no parameters.
            names, table = self.run_nuts(ONE_STEP, lambda chain, done: None)
            return Rows(np.full((len(parameters), 1), table[0, 0, names.index("lp__")]), {})
        with self._workspace(Task.DENSITY) as folder:
            rows = resume(len(parameters), partial(self._log_density, folder, parameters))
        return replace(rows, table=rows.table.reshape(len(parameters), 1))

    def log_density_at(self, points: Table) -> Rows:
        rows = self.gradient_at(points, jacobian=True)
        return Rows(rows.table[:, :1], rows.errors)

    def verify_density(self, points: Table | None, *, gradient: bool = False) -> None:
        """CmdStan is the reference implementation."""

    def gradient_at(self, points: Table, jacobian: bool) -> Rows:
        with self._workspace(Task.DENSITY) as folder:
            rows = resume(len(points), partial(self._gradient, folder, points, jacobian))
        return replace(rows, table=rows.table.reshape(len(points), 1 + points.shape[1]))

    @cached_property
    def _parameter_columns(self) -> list[str]:
        if self.harness.sized_by is None:
            return self._description
        given = {**self.inputs.data, **self.inputs.switches}
        sizes = to_json(declared_data(self.harness.sized_by, given))
        if sizes not in self.described:
            self.described[sizes] = self._description
        return self.described[sizes]

    @cached_property
    def _description(self) -> list[str]:
        """The parameters' columns. It raises if Stan refuses the data."""
        with self._workspace(Task.DESCRIBE) as folder:
            job = _job(commands.log_prob(self.executable, self._seed), folder)
            reason = self._reason(run([job]) or Failure(job, 0))
            columns = self.harness.parameter_columns(reason)
            if columns is None:
                self._hear(job)
                raise run_error(reason)
        return columns

    @property
    def _seed(self) -> int:
        return self.inputs.data_seed

    @contextmanager
    def _chains(self, leg: Leg, report: Report, *, traced: bool) -> Iterator[Path]:
        """The folder in which the leg's chains have run."""
        with self._workspace(Task.DENSITY) as folder:
            for index, chain in enumerate(leg.chain_ids):
                if leg.starts is not None:
                    self._write_init(folder, chain, leg.starts[index])
                elif isinstance(leg.settings.inits, Sequence):
                    commands.init_file(folder, chain).write_text(to_json(leg.settings.inits[index]))
                if leg.inverse_metrics is not None:
                    metric = to_json({"inv_metric": leg.inverse_metrics[index]})
                    commands.metric_file(folder, chain).write_text(metric)
            # Each process reads the data anew, which can take longer than a leg of the pilot.
            is_piloted, parallel = traced or leg.starts is not None, leg.settings.parallel_chains or 1
            size = min(math.ceil(leg.settings.chains / parallel), CHAINS_IN_ONE_RUN // 2) if is_piloted else 1
            groups = [leg.chain_ids[first : first + size] for first in range(0, leg.settings.chains, size)]
            command = partial(commands.nuts, self.executable, self._seed, leg, traced=traced)
            jobs = [_job(command(group), folder, f"{group[0]}.log") for group in groups]
            failure = run(jobs, parallel=parallel, watch=output.Watcher(jobs, groups, report))
            for job in jobs:
                self._hear(job)
            if failure is not None:
                reason = self._reason(failure)
                if is_piloted:
                    raise LostChainError(reason)
                if rejected := output.initialization_failure(failure.job):
                    raise initialization_error(jobs.index(failure.job) + 1, relocate(rejected, self.lines))
                raise run_error(reason)
            for why in filter(None, map(output.why_no_step_size, jobs)):
                raise LostChainError(why) if is_piloted else run_error(why)
            yield folder

    def _write_init(self, folder: Path, chain: int | None, parameters: Table) -> None:
        commands.init_file(folder, chain).write_text(json.dumps(nested(self._parameter_columns, parameters)))

    def _generate(self, folder: Path, parameters: Table, seed: int | None, rows: range) -> Attempt:
        self._write_parameters(folder, parameters[rows])
        seed = self._seed if seed is None else substream(seed, rows.start)
        job = _job(commands.generate_quantities(self.executable, seed), folder)
        stop = self._run(job)
        names, table = output.read_csv(commands.output_file(folder), None if stop else len(rows))
        return Attempt(self._outputs(job, names, table, stop), stop)

    def _simulate(self, folder: Path, seed: int, rows: range) -> Attempt:
        chain = substream(seed, rows.start)
        job = _job(commands.fixed_param(self.executable, self._seed, chain, len(rows)), folder)
        stop = self._run(job)
        names, table = output.read_csv(commands.output_file(folder), None if stop else len(rows))
        if not names:
            raise run_error(stop or "")
        return Attempt(self._outputs(job, names, table, stop), stop)

    def _generate_by_chains(self, folder: Path, parameters: Table, seed: int, rows: range) -> Attempt:
        """Each row as a chain of one draw, which has its own stream and leaves transformed data as it is."""
        first = substream(seed, rows.start)
        chains = range(first, first + len(rows))
        numbers = chains if len(chains) > 1 else [None]
        for number, row in zip(numbers, parameters[rows], strict=True):
            self._write_init(folder, number, row)
        job = _job(commands.fixed_param_at_inits(self.executable, self._seed, chains), folder)
        if stop := self._run(job):
            names, table = output.read_csv(commands.output_file(folder, numbers[0]))
            return Attempt(self._outputs(job, names, table[:0], stop), stop, is_located=False)
        files = [output.read_csv(commands.output_file(folder, number), 1) for number in numbers]
        return Attempt(self._outputs(job, files[0][0], np.vstack([table for _, table in files]), None))

    def _log_density(self, folder: Path, parameters: Table, rows: range) -> Attempt:
        self._write_parameters(folder, parameters[rows])
        job = _job(commands.log_prob(self.executable, self._seed), folder)
        stop = self._run(job)
        _, table = output.read_csv(commands.output_file(folder), None if stop else len(rows))
        # log_prob unconstrains all its rows before it evaluates any.
        return Attempt(Rows(table[:, :1], {}, ["lp__"]), stop, NOT_UNCONSTRAINED not in job.lines())

    def _gradient(self, folder: Path, points: Table, jacobian: bool, rows: range) -> Attempt:
        (folder / commands.POINTS_FILE).write_text(to_json({"params_r": points[rows]}))
        job = _job(commands.log_prob_at_points(self.executable, self._seed, jacobian), folder)
        stop = self._run(job)
        names, table = output.read_csv(commands.output_file(folder), None if stop else len(rows))
        if not names:
            raise run_error(stop or "")
        return Attempt(Rows(table, {}, names), stop)

    def _outputs(self, job: Job, names: Sequence[str], table: Table, stop: str | None) -> Rows:
        failed = np.zeros(len(table), dtype=bool)
        if len(table):
            failed = np.isnan(table[:, names.index(f"{self.harness.finished}.1")])
        table[failed] = np.nan
        # Rejected starting points come before these in the log, and what stopped the run after them.
        thrown = output.exceptions(job)[: -1 if stop else None]
        errors = zip(np.flatnonzero(failed)[::-1].tolist(), reversed(thrown), strict=False)
        return Rows(
            table, {row: relocate(reason, self.lines) for row, reason in errors}, self.harness.uncopied(names)
        ).failing(failed[:, np.newaxis], "CmdStan gave no reason.")

    def _write_parameters(self, folder: Path, parameters: Table) -> None:
        header = ",".join(self._parameter_columns)
        digits = f"%.{commands.SIGNIFICANT_DIGITS}g"
        np.savetxt(folder / commands.PARAMETERS_FILE, parameters, digits, ",", header=header, comments="")

    @cached_property
    def _data(self) -> str:
        return to_json(declared_data(self.harness.program.data, {**self.inputs.data, **self.inputs.switches}))

    @contextmanager
    def _workspace(self, task: Task) -> Iterator[Path]:
        if task != Task.DESCRIBE:
            self.parameter_columns()
        try:
            with tempfile.TemporaryDirectory(prefix="stan-workflow-") as name:
                data = joined_json(self._data, json.dumps({self.harness.task: int(task)}))
                Path(name, commands.DATA_FILE).write_text(data)
                yield Path(name)
        except OSError as error:
            raise EngineError(
                f"Cannot use the temporary folder: {error}. Make room there, or set TMPDIR to another."
            ) from error

    def _run(self, job: Job) -> str | None:
        """Why the job stopped early, if it did."""
        failure = run([job])
        if failure is not None and not failure.signal:
            # Unless this raises, the data are sound, and the run has stopped at one of its rows.
            _ = self._description
        self._hear(job)
        return None if failure is None else self._reason(failure)

    def _hear(self, job: Job) -> None:
        for line in job.lines():
            self.printed.hear(line)

    def _reason(self, failure: Failure) -> str:
        if failure.signal:
            raise EngineError(
                f"CmdStan was ended by a signal ({failure.signal}). If memory ran out, free some."
            )
        return relocate(output.last_words(failure.job), self.lines)


def _job(command: Sequence[str], folder: Path, log: str = "log") -> Job:
    # Each process has one thread. CmdStan refuses to start if this variable says otherwise.
    return Job(command, folder, folder / log, {**os.environ, "STAN_NUM_THREADS": "1"})
