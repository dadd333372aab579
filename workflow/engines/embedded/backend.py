"""Running a program on stanli. Each call builds only the part that it needs, which takes milliseconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from workflow.engines.backend import (
    Leg,
    LostChainError,
    Rows,
    Table,
    Trace,
    declared_data,
    substream,
    to_json,
)
from workflow.engines.embedded import free_parameters, library
from workflow.engines.embedded.library import Upto
from workflow.engines.embedded.parts import Part, Parts
from workflow.engines.embedded.places import Places
from workflow.engines.embedded.refusals import explain, refuse_if_unsupported
from workflow.engines.embedded.rewrites import (
    LIVE,
    check_shapes,
    guard_generated_quantities,
    keep_loops_rolled,
    skip_empty_outcomes,
)
from workflow.engines.embedded.sampler import STATISTIC_COLUMNS, ChainDraws, Sampler
from workflow.engines.embedded.whole_vectors import LARGEST_GAP, LONG
from workflow.engines.interface import (
    DEFAULT_INIT_RADIUS,
    Approximation,
    Inputs,
    UnsupportedError,
)
from workflow.engines.messages import Printed, run_error
from workflow.engines.progress import Report
from workflow.engines.starts import TRIES_FOR_A_VALID_POINT, find_start
from workflow.engines.trees import Names, draws_at_random
from workflow.errors import EngineError, MachineError, WorkflowError
from workflow.language import Declare, Number, Program, SizedType, render

ON_THE_BOUNDARY = "a parameter lies on the boundary of its constraint"
# What stanli's notes say.
INTERPRETED = "MIR interpreter"
DROPPED = "failed at every probe point"


@dataclass(frozen=True)
class Loaded:
    program: Program
    model: library.Model
    is_guarded: bool = False

    def completed(self, points: Table) -> Table:
        return np.column_stack([points, np.full(len(points), LIVE)]) if self.is_guarded else points

    def outputs(self, points: Table, upto: Upto, seed: int) -> Rows:
        return _located(self.model.constrain(self.completed(points), upto, seed), self.program)


@dataclass
class EmbeddedBackend:
    """Made afresh for each call or generator, so that no two threads ever share one of stanli's models."""

    parts: Parts
    inputs: Inputs
    printed: Printed = field(default_factory=Printed)
    _is_fast: bool = field(default=False, init=False)
    _samplers: dict[bool, tuple[Program, Sampler]] = field(default_factory=dict, init=False)

    def parameter_columns(self) -> Sequence[str]:
        return self._parameters.names(Upto.PARAMETERS)

    def dimension(self) -> int:
        return self._parameters.dimension

    def unconstrain(self, parameters: Table) -> Rows:
        if parameters.size >= free_parameters.LEAST_VALUES and self._constrained:
            points = free_parameters.unconstrain(self._parameters, self._constrained, parameters)
        else:
            points = self._parameters.unconstrain(parameters)
        points = _located(points, self._part(Part.PARAMETERS))
        return points.failing(np.isnan(points.table), ON_THE_BOUNDARY)

    def constrain(self, points: Table) -> Rows:
        dimension = self._parameters.dimension
        if points.ndim != 2 or points.shape[1] != dimension:
            raise EngineError(f"The points have shape {points.shape}; each row needs {dimension} numbers.")
        return self._parameters.constrain(points, Upto.PARAMETERS, 0)

    def generate(self, parameters: Table, seed: int, transformed: bool) -> Rows:
        upto = Upto.GENERATED_QUANTITIES if transformed else Upto.GENERATED_ONLY
        rows = self.unconstrain(parameters).then(lambda points: self._generate(points, upto, seed))
        return rows.failing(np.isnan(rows.table[:, : parameters.shape[1]]), ON_THE_BOUNDARY)

    def replay(self, parameters: Table, seed: int) -> Rows:
        loaded = self._whole_outputs or self._plain_outputs
        _, sampler = self._construct(partial(Sampler, fast=False), loaded.program)
        names = loaded.model.names(Upto.GENERATED_QUANTITIES)
        return self.unconstrain(parameters).then(
            lambda points: Rows(sampler.outputs(loaded.completed(points), substream(seed, 0)), {}, names)
        )

    def simulate(self, count: int, seed: int) -> Rows:
        return self._generate(np.tile(self._any_valid_point(), (count, 1)), Upto.GENERATED_QUANTITIES, seed)

    def log_density(self, parameters: Table) -> Rows:
        return self.unconstrain(parameters).then(self.log_density_at)

    def log_density_at(self, points: Table) -> Rows:
        return _located(self._density.model.log_density(points), self._density.program)

    def gradient_at(self, points: Table, jacobian: bool) -> Rows:
        rows = _located(self._density.model.gradient(points), self._density.program)
        if jacobian:
            return rows
        # stanli cannot leave the Jacobian out, but that is the whole density of the declarations alone.
        with np.errstate(invalid="ignore"):
            return replace(rows, table=rows.table - self._parameters.gradient(points).table)

    def approximate(self, settings: Approximation) -> tuple[Sequence[str], Table]:
        raise UnsupportedError.at(None, "Pathfinder, Laplace or ADVI")

    def run_nuts(self, leg: Leg, report: Report) -> tuple[Sequence[str], Table]:
        chains, draws = leg.settings.chains, leg.settings.draws
        if self._parameters.dimension == 0:
            # With no coordinates to move, every draw is the same; a `simplex[1]` still has a value.
            rows = self._transformed_parameters(np.empty((1, 0)))
            self._inspect_draws(np.empty((1, 0)), rows, None)
            return rows.names, np.tile(rows.table, (chains, draws, 1))
        # Only the pilot vouches for the fast mode.
        self._is_fast &= leg.starts is not None
        program, sampler = self._sampler()
        names = self.parameter_columns()
        # The sampler's own output is quicker, but would hide a failure of transformed parameters in NaN.
        is_own = not program.transformed_parameters and sampler.columns() == names
        statistics, points, values = self._run(leg, report, constrained=is_own)
        points = points.reshape(chains * draws, -1)
        if values is None:
            rows = self._quiet._transformed_parameters(points)
        else:
            rows = Rows(values.reshape(chains * draws, -1), {}, names)
        self._inspect_draws(points, rows, statistics[..., STATISTIC_COLUMNS.index("lp__")].ravel())
        table = np.concatenate([statistics, rows.table.reshape(chains, draws, -1)], axis=-1)
        return [*STATISTIC_COLUMNS, *rows.names], table

    def load_outputs(self) -> Loaded:
        """Return the model that computes the generated quantities as they are written."""
        return self._load_outputs(self._part(Part.OUTPUTS))

    def verify_density(self, points: Table | None, *, gradient: bool = False) -> None:
        """Only `VerifiedBackend` verifies."""

    def _inspect_draws(self, points: Table, values: Rows, log_density: Table | None) -> None:
        """Called with the draws of NUTS, before they are returned."""

    def explore(self, leg: Leg, report: Report) -> Trace | None:
        if self._parameters.dimension == 0:
            return None
        self._is_fast = self._is_fast or leg.starts is None
        try:
            table, points, _ = self._run(leg, report, traced=True)
        except MachineError:
            raise
        except WorkflowError as error:
            # The fast mode fails on some programs that the default mode runs.
            raise LostChainError(str(error)) from None
        statistics = dict(zip(STATISTIC_COLUMNS, np.moveaxis(table, -1, 0), strict=True))
        exact = self._density.model.gradient(points.reshape(-1, points.shape[-1])).table
        exact = exact.reshape(*points.shape[:2], -1)
        # The fast mode goes on only while it gives the default mode's density.
        self._is_fast &= np.allclose(statistics["lp__"], exact[..., 0], rtol=1e-9, atol=1e-6)
        return Trace(points, exact[..., 1:], statistics, points[:, -1])

    def _run(
        self, leg: Leg, report: Report, *, traced: bool = False, constrained: bool = False
    ) -> ChainDraws:
        program, sampler = self._sampler()

        def refusal(start: Table) -> str:
            reason = sampler.refusal(start)
            refuse_if_unsupported(reason, program)
            return reason and Places(program).locate(reason)

        goes_on = leg.starts is not None
        if not goes_on:
            chains, inits, seed = range(leg.settings.chains), leg.settings.inits, self.inputs.data_seed
            leg = replace(leg, starts=np.vstack([find_start(self, inits, seed, n, refusal) for n in chains]))
        try:
            return sampler.run(leg, report, traced=traced, constrained=constrained)
        except library.StanliError as error:
            raise (LostChainError(str(error)) if goes_on else explain(str(error), program)) from None

    def _sampler(self) -> tuple[Program, Sampler]:
        if self._is_fast not in self._samplers:
            kind = partial(Sampler, fast=self._is_fast)
            self._samplers[self._is_fast] = self._construct(kind, self._part(Part.DENSITY))
        return self._samplers[self._is_fast]

    @cached_property
    def _data(self) -> dict[str, Any]:
        return declared_data(self.parts.program.data, self.inputs.data)

    @cached_property
    def _json(self) -> str:
        return to_json(self._data)

    @cached_property
    def _parameters(self) -> library.Model:
        return self._quiet._load(self._part(Part.PARAMETERS)).model

    @cached_property
    def _constrained(self) -> library.Model | None:
        """The parameters that are not free; None if that is all of them."""
        whole = self._part(Part.PARAMETERS)
        rest = free_parameters.without_free_parameters(whole)
        return None if rest == whole else self._quiet._load(rest).model

    @cached_property
    def _density(self) -> Loaded:
        return self._load(self._part(Part.DENSITY))

    @cached_property
    def _quiet(self) -> EmbeddedBackend:
        """What the program prints is heard once, from the part that the call is about."""
        quiet = EmbeddedBackend(self.parts, self.inputs)
        quiet._json = self._json
        return quiet

    @cached_property
    def _transformed(self) -> Loaded:
        return self._load_outputs(self._part(Part.TRANSFORMED_PARAMETERS))

    @cached_property
    def _plain_outputs(self) -> Loaded:
        return self.load_outputs()

    @cached_property
    def _whole_outputs(self) -> Loaded | None:
        """On whole vectors, if the data are long and stanli compiles that form."""
        if all(
            len(value) < LONG for value in self._data.values() if isinstance(value, np.ndarray) and value.ndim
        ):
            return None
        try:
            loaded = self._load_outputs(self._part(Part.OUTPUTS, whole=True))
        except EngineError:
            return None
        return None if INTERPRETED in loaded.model.note or loaded.is_guarded else loaded

    def _generate(self, points: Table, upto: Upto, seed: int) -> Rows:
        if (whole := self._whole_outputs) is None:
            return self._plain_outputs.outputs(points, upto, seed)
        rows = whole.outputs(points, upto, seed)
        gap = rows.names.index(
            next(
                statement.name
                for statement in whole.program.generated_quantities
                if isinstance(statement, Declare)
            )
        )
        again = np.flatnonzero(~(rows.table[:, gap] <= LARGEST_GAP))
        if not again.size or draws_at_random(whole.program.generated_quantities):
            return rows
        plain = self._plain_outputs.outputs(points[again], upto, seed)
        rows.table[again] = np.insert(plain.table, gap, 0, axis=1)
        return replace(rows, errors={int(again[row]): reason for row, reason in plain.errors.items()})

    def _transformed_parameters(self, points: Table) -> Rows:
        rows = self._transformed.outputs(points, Upto.TRANSFORMED_PARAMETERS, 0)
        if rows.errors:
            raise run_error(next(iter(rows.errors.values())))
        return rows

    def _any_valid_point(self) -> Table:
        """Stan computes and checks transformed parameters even for quantities that do not read them."""
        random = np.random.default_rng(0)
        for tries in (1, TRIES_FOR_A_VALID_POINT):
            points = random.uniform(
                -DEFAULT_INIT_RADIUS, DEFAULT_INIT_RADIUS, (tries, self._parameters.dimension)
            )
            errors = self._quiet._transformed.outputs(points, Upto.TRANSFORMED_PARAMETERS, 0).errors
            if len(errors) < tries:
                return np.delete(points, list(errors), axis=0)[:1]
        raise run_error(errors[0])

    def _part(self, part: Part, whole: bool = False) -> Program:
        return check_shapes(self.parts.get(part, self.inputs.switches, whole), self._data)

    def _construct[T](
        self, kind: Callable[[str, str, int, Printed], T], program: Program
    ) -> tuple[Program, T]:
        """The form of the program that stanli took, and what was made from it."""
        arguments = (self._json, self.inputs.data_seed, self.printed)
        try:
            return program, kind(render(program)[0], *arguments)
        except library.StanliError:
            program = skip_empty_outcomes(program)
        try:
            return program, kind(render(program)[0], *arguments)
        except library.StanliError as error:
            raise explain(str(error), program) from None

    def _load(self, program: Program) -> Loaded:
        return Loaded(*self._construct(library.Model, program))

    def _load_outputs(self, program: Program) -> Loaded:
        """Of the forms of generated quantities that work, the one that runs fastest."""
        last = Declare(SizedType("real"), Names(program).fresh("last"), Number("0"))
        program = replace(program, generated_quantities=(*program.generated_quantities, last))
        loaded = self._load(keep_loops_rolled(program))
        if INTERPRETED in loaded.model.note:
            # Some statements compile only where a loop is unrolled, such as a slice whose size varies.
            loaded = self._load(skip_empty_outcomes(program))
        if DROPPED in loaded.model.note:
            guarded = guard_generated_quantities(loaded.program, Names(program).fresh("live"))
            loaded = replace(self._load(guarded), is_guarded=True)
        if loaded.model.names(Upto.GENERATED_QUANTITIES)[-1:] != [last.name]:
            raise explain(loaded.model.note, program)
        return loaded


def _located(rows: Rows, program: Program) -> Rows:
    if not rows.errors:
        return rows
    for reason in rows.errors.values():
        refuse_if_unsupported(reason, program)
    places = Places(program)
    return replace(rows, errors={row: places.locate(reason) for row, reason in rows.errors.items()})
