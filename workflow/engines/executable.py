"""The behaviour that both engines share, written once over a backend."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workflow.engines.backend import Backend, Rows, Table, Transforms
from workflow.engines.columns import Layout, declared_name
from workflow.engines.density import BoundDensity
from workflow.engines.interface import (
    LARGEST_SEED,
    Approximation,
    Density,
    Generated,
    Generator,
    Inputs,
    Nuts,
    Samples,
    Values,
    check_whole,
)
from workflow.engines.messages import Printed
from workflow.engines.progress import chain_progress
from workflow.engines.starts import checked_inits
from workflow.engines.trees import declared_names
from workflow.engines.warmup import run_nuts
from workflow.errors import EngineError
from workflow.language.nodes import Declare, Program, Stmt

STATISTICS: dict[str, tuple[str, type]] = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}
SIMPLEX_KINDS = ("simplex", "row_stochastic_matrix", "column_stochastic_matrix")
UNASSIGNED_INT = -(2**31)
REASONS_KEPT = 10


@dataclass(frozen=True)
class BuiltProgram:
    """An `Executable`. `bind` gives the program its data, and a place to put what it prints."""

    program: Program
    bind: Callable[[Inputs, Printed], Backend]
    transforms: Callable[[Inputs], Transforms]

    def sample(self, inputs: Inputs, settings: Nuts, *, progress: bool) -> Samples:
        with self._showing_prints(inputs) as backend:
            parameters = backend.parameter_columns()
            settings = replace(
                settings,
                inits=checked_inits(self.program, settings.inits, Layout(parameters)),
                parallel_chains=min(settings.chains, settings.parallel_chains or _cores()),
            )
            with chain_progress(settings, show=progress) as report:
                chains = run_nuts(backend, settings, _size(inputs), report)
        values = Layout(chains.names).unpack(chains.table)
        stats: Values = {}
        if parameters and STATISTICS.keys() <= values.keys():
            stats = {name: values[column].astype(kind) for column, (name, kind) in STATISTICS.items()}
        return replace(
            self._samples(values, stats), adaptation={"warmup": chains.warmup, "metric": chains.metric}
        )

    def approximate(self, inputs: Inputs, settings: Approximation) -> Samples:
        with self._showing_prints(inputs) as backend:
            names, table = backend.approximate(settings)
        values = Layout(names).unpack(table)
        log_p = np.where(np.isnan(values["log_p__"]), -np.inf, values["log_p__"])
        return self._samples(values, {"lp": log_p, "log_ratio": log_p - values["log_q__"]})

    def verify(self, inputs: Inputs) -> None:
        self.bind(inputs, Printed()).verify_density(None)

    def density(self, inputs: Inputs) -> Density:
        backend = self.bind(inputs, Printed())
        # The engine's own words about bad data come first.
        backend.parameter_columns()
        backend.verify_density(None)
        return BoundDensity(self.program, backend, self.transforms(inputs), inputs.data_seed)

    def generate(
        self, inputs: Inputs, draws: Values, *, count: int, seed: int, transformed: bool = True
    ) -> Generated:
        with self._showing_prints(inputs) as backend:
            outputs = partial(backend.generate, transformed=transformed)
            return self._generate(backend, outputs, transformed, draws, count=count, seed=seed)

    def generator(self, inputs: Inputs, *, like_cmdstan: bool = False) -> Generator:
        backend = self.bind(inputs, Printed())
        outputs = backend.replay if like_cmdstan else partial(backend.generate, transformed=False)
        return partial(self._generate, backend, outputs, False)

    def simulate(self, inputs: Inputs, *, count: int, seed: int) -> Generated:
        check_whole("count", count, 1)
        with self._showing_prints(inputs) as backend:
            rows = backend.simulate(count, _stream(seed))
        return _generated(rows, self.program.generated_quantities)

    def log_density(self, inputs: Inputs, draws: Values) -> NDArray[np.float64]:
        backend = self.bind(inputs, Printed())
        given = self._rows(backend.parameter_columns(), draws, _count(draws))
        return given.then(backend.log_density).table[:, 0]

    def unconstrain(self, inputs: Inputs, draws: Values) -> NDArray[np.float64]:
        transforms = self.transforms(inputs)
        given = self._rows(transforms.parameter_columns(), draws, _count(draws))
        return given.then(transforms.unconstrain).table

    def constrain(self, inputs: Inputs, points: NDArray[np.float64]) -> Values:
        rows = self.transforms(inputs).constrain(np.asarray(points, dtype=float))
        return Layout(rows.names).unpack(rows.table)

    @contextmanager
    def _showing_prints(self, inputs: Inputs) -> Iterator[Backend]:
        printed = Printed()
        try:
            yield self.bind(inputs, printed)
        except EngineError as error:
            if printed.count:
                raise type(error)(f"{error}\n{printed}") from None
            raise
        printed.warn()

    def _generate(
        self,
        backend: Backend,
        outputs: Callable[[Table, int], Rows],
        transformed: bool,
        draws: Values,
        *,
        count: int,
        seed: int,
    ) -> Generated:
        check_whole("count", count, 1)
        stream = _stream(seed)
        given = self._rows(backend.parameter_columns(), draws, count)
        rows = given.then(lambda parameters: outputs(parameters, stream))
        blocks = self.program.transformed_parameters * transformed + self.program.generated_quantities
        return _generated(rows, blocks)

    def _samples(self, values: Values, stats: Values) -> Samples:
        blocks = self.program.parameters + self.program.transformed_parameters
        return Samples(_declared_in(blocks, values), stats)

    def _rows(self, names: Sequence[str], draws: Values, count: int) -> Rows:
        layout = Layout(names)
        table = layout.pack(draws, count)
        # An exact 0 in a simplex has no unconstrained image. The smallest normal number has, and sums alike.
        for parameter in self.program.parameters:
            if parameter.type.kind in SIMPLEX_KINDS and parameter.name in layout.variables:
                columns = layout.variables[parameter.name].columns
                table[:, columns] = np.where(table[:, columns] == 0, np.finfo(float).tiny, table[:, columns])
        return Rows(table, {}).failing(~np.isfinite(table), "a parameter is not a finite number")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(inputs: Inputs) -> int:
    return sum(value.size if isinstance(value, np.ndarray) else 1 for value in inputs.data.values())


def _count(draws: Values) -> int:
    return len(next(iter(draws.values()))) if draws else 1


def _stream(seed: int) -> int:
    """Scramble the seed, so that one equal to the data seed does not replay transformed data's numbers."""
    check_whole("seed", seed, 0, LARGEST_SEED)
    return int(np.random.SeedSequence(seed).generate_state(1)[0])


def _declared_in(block: Iterable[Stmt], values: Values) -> Values:
    names = declared_names(block)
    return {name: value for name, value in values.items() if declared_name(name) in names}


def _generated(rows: Rows, block: Sequence[Stmt]) -> Generated:
    values = _declared_in(block, Layout(rows.names).unpack(rows.table))
    for statement in block:
        if isinstance(statement, Declare) and statement.type.kind == "int" and statement.name in values:
            integers = values[statement.name]
            integers[integers == UNASSIGNED_INT] = np.nan
    failed = np.zeros(len(rows.table), dtype=bool)
    failed[list(rows.errors)] = True
    reasons = dict.fromkeys(rows.errors[row] for row in sorted(rows.errors))
    return Generated(values, failed, tuple(reasons)[:REASONS_KEPT])
