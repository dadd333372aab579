"""A backend that returns a result of stanli only after the reference evaluator has reproduced it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from workflow.engines.backend import Leg, Rows, Table, Trace
from workflow.engines.columns import Layout
from workflow.engines.embedded import library
from workflow.engines.embedded.backend import INTERPRETED, EmbeddedBackend
from workflow.engines.embedded.library import Upto
from workflow.engines.embedded.parts import Part, Parts
from workflow.engines.embedded.verification.comparison import Expectation, Mismatch
from workflow.engines.embedded.verification.gradients import compare_gradient
from workflow.engines.embedded.verification.localization import find_first_wrong_term
from workflow.engines.embedded.verification.reference import DENSITY_BLOCKS, Reference, ReferenceProgram
from workflow.engines.embedded.verification.selection import (
    RowIndices,
    count_further_rows,
    draw_probe_points,
    draw_surrounding_points,
    rank_rows,
)
from workflow.engines.interface import Inputs, VerificationError
from workflow.engines.messages import Printed
from workflow.engines.progress import Report
from workflow.engines.trees import declared_names, draws_at_random
from workflow.errors import WorkflowError
from workflow.evaluator import (
    BlockName,
    EvaluationError,
    NotImplementedFeatureError,
    Profile,
    RejectionError,
    ResourceLimitError,
    SolverError,
)
from workflow.language import Declare, Program, Span

FIRST_ROW_COUNT = 4
_SURROUNDING_POINT_COUNT = 2
_TRANSFORMED_BLOCKS: tuple[BlockName, ...] = ("transformed_parameters",)
_OUTPUT_BLOCKS: tuple[BlockName, ...] = (*_TRANSFORMED_BLOCKS, "generated_quantities")
_BLOCKS = {
    Part.TRANSFORMED_PARAMETERS: _TRANSFORMED_BLOCKS,
    Part.DENSITY: DENSITY_BLOCKS,
    Part.OUTPUTS: _OUTPUT_BLOCKS,
}
# Unconstraining loses digits near a bound, and a draw may have been rounded when it was saved.
_ROUND_TRIP_TOLERANCE = 1e-6


class VerifiedBackend(EmbeddedBackend):
    """The evaluator runs before stanli does, so that an endless or huge program is never started."""

    def __init__(self, parts: Parts, inputs: Inputs, printed: Printed, program: ReferenceProgram) -> None:
        super().__init__(parts, inputs, printed)
        self._reference_program = program
        self._has_checked_density = False
        self._generate_count = 0
        self._has_untaken_branch = False

    # Transforms

    def unconstrain(self, parameters: Table) -> Rows:
        points = super().unconstrain(parameters)
        rows = np.delete(np.arange(len(parameters)), list(points.errors))
        if rows.size and points.table.size:
            rows = rows[rank_rows(points.table[rows])[:FIRST_ROW_COUNT]]
            with _translate_errors():
                expected = self._reference.evaluate(points.table[rows], ()).values
            for name, value in Layout(self.parameter_columns()).unpack(parameters[rows]).items():
                # A row that rounds to a bound is rejected, and shows nothing.
                error = np.abs(expected.get(name, value) - value)
                if (error > _ROUND_TRIP_TOLERANCE * (1 + np.abs(value).max())).any():
                    span = self._get_spans(("parameters",))[name]
                    raise VerificationError.from_mismatch(span, f"it unconstrains {name} wrongly")
        return points

    def constrain(self, points: Table) -> Rows:
        values = super().constrain(points)
        self._verify_values(points, values, ())
        return values

    # Densities

    def explore(self, leg: Leg, report: Report) -> Trace | None:
        self.verify_density(None)
        return super().explore(leg, report)

    def run_nuts(self, leg: Leg, report: Report) -> tuple[Sequence[str], Table]:
        self.verify_density(None)
        return super().run_nuts(leg, report)

    def log_density(self, parameters: Table) -> Rows:
        def compute(points: Table) -> Rows:
            self._expect_early(points[:1], Part.DENSITY)
            densities = self.log_density_at(points)
            self._verify_draws(points, densities, is_posterior=False)
            return densities

        return self.unconstrain(parameters).then(compute)

    def verify_density(self, points: Table | None, *, gradient: bool = False) -> None:
        if points is None:
            self._verify_before_run()
            return
        with self.printed.discard_output():
            self._verify_draws(points, None, is_posterior=not gradient)
            if gradient:
                with _translate_errors():
                    gradients = self.gradient_at(points, jacobian=True).table[:, 1:]
                    _raise_if_mismatch(compare_gradient(self._reference, points, gradients))

    def _inspect_draws(self, points: Table, values: Rows, log_density: Table | None) -> None:
        if log_density is None:
            self._verify_values(points, values, _TRANSFORMED_BLOCKS)
        else:
            self._verify_draws(points, Rows(log_density[:, np.newaxis], {}), values=values, is_posterior=True)

    def _verify_before_run(self) -> None:
        if self._has_checked_density:
            return
        self._has_checked_density = True
        if not (dimension := self.dimension()):
            self._expect_early(np.empty((1, 0)), Part.TRANSFORMED_PARAMETERS)
            return
        points = draw_probe_points(dimension)
        get_expectation = self._expect_early(points, Part.DENSITY)
        with self.printed.discard_output():
            densities = self.log_density_at(points)
        self._compare_densities(get_expectation(), points, densities, draw_count=0)

    def _verify_draws(
        self, points: Table, densities: Rows | None, *, values: Rows | None = None, is_posterior: bool
    ) -> None:
        """Verify the `densities` and `values` that stanli gave at `points`, and its density around them."""
        if not points.size:
            return
        order = np.empty(0, np.intp) if densities is None else np.argsort(-densities.table[:, 0])
        ranked = rank_rows(points, [*order[:1], *order[-1:]])

        def verify_rows(rows: RowIndices) -> Profile:
            # The best row anchors the constant of every pass.
            rows = np.concatenate([ranked[:1], rows[rows != ranked[0]]])
            extra_count = max(_SURROUNDING_POINT_COUNT, len(rows) // 4) if is_posterior else 2 - len(rows)
            extra_rows = np.resize(rows[1:] if len(rows) > 1 else rows, max(extra_count, 0))
            # A probe shows a constant that is wrong at all the draws, and right where the first check was.
            probes = draw_probe_points(points.shape[1])[: int(is_posterior)]
            checked = np.vstack([points[rows], draw_surrounding_points(points, extra_rows), probes])
            with self.printed.discard_output():
                observed = self.log_density_at(checked[0 if densities is None else len(rows) :])
            if densities is not None:
                observed = _concatenate_rows([_select_rows(densities, rows), observed])
            expectation = self._expect(checked, DENSITY_BLOCKS)
            if values is not None:
                self._compare_values(expectation, _select_rows(values, rows), _TRANSFORMED_BLOCKS)
            self._compare_densities(expectation, checked, observed, len(rows) if is_posterior else 0)
            errors = expectation.exact.errors
            if is_posterior and errors.keys() >= set(range(len(rows))):
                # Each failure was excused as numerical, but then nothing has been compared.
                description = f"the reference evaluator fails at the draws ({errors[0]})"
                raise VerificationError.from_limitation(errors[0].span, description)
            return expectation.exact.profile

        self._verify_in_two_passes(ranked, FIRST_ROW_COUNT, verify_rows)

    def _compare_densities(
        self, expectation: Expectation, points: Table, observed: Rows, draw_count: int
    ) -> None:
        is_offset = self.inputs.reference_switches is not None
        mismatch = expectation.compare_densities(observed, draw_count=draw_count, is_offset=is_offset)
        if mismatch is None:
            return
        if not (mismatch.span or is_offset):
            # A wrong transformed parameter is nearer the cause than the density that reads it.
            values = self._quiet._transformed.outputs(points, Upto.TRANSFORMED_PARAMETERS, 0)
            self._compare_values(self._expect(points, _TRANSFORMED_BLOCKS), values, _TRANSFORMED_BLOCKS)
            has_mismatch = partial(self._has_density_mismatch, points)
            mismatch = replace(
                mismatch, span=find_first_wrong_term(self._reference_program.program, has_mismatch)
            )
        _raise_if_mismatch(mismatch)

    def _has_density_mismatch(self, points: Table, program: Program) -> bool:
        variant = VerifiedBackend(Parts(program), self.inputs, Printed(), ReferenceProgram(program))
        try:
            observed, expectation = variant.log_density_at(points), variant._expect(points, DENSITY_BLOCKS)
        except WorkflowError:
            return False
        return expectation.compare_densities(observed, draw_count=0, is_offset=False) is not None

    # Outputs

    def replay(self, parameters: Table, seed: int) -> Rows:
        # CmdStan's stream cannot be replayed call by call, so the same code is verified on another.
        self.generate(parameters[:FIRST_ROW_COUNT], seed, transformed=True)
        return super().replay(parameters, seed)

    def _generate(self, points: Table, upto: Upto, seed: int) -> Rows:
        generate = super()._generate
        self._generate_count += 1
        # Of the chunks of one large output, those numbered 1, 2, 4, 8 and so on are verified.
        if not len(points) or (self._generate_count.bit_count() > 1 and not self._has_untaken_branch):
            return generate(points, upto, seed)
        is_random = draws_at_random(self.parts.get(Part.OUTPUTS, self.inputs.switches).generated_quantities)
        blocks = _OUTPUT_BLOCKS[upto == Upto.GENERATED_ONLY :]
        ranked = rank_rows(points)
        first_rows = ranked[: 1 if is_random else FIRST_ROW_COUNT]
        seeds = np.random.SeedSequence(seed).generate_state(len(points))
        get_first = self._expect_early(points[first_rows], Part.OUTPUTS, seeds[first_rows].tolist())
        outputs = generate(points, upto, seed)
        if is_random and self._whole_outputs is None and INTERPRETED in self._plain_outputs.model.note:
            self._reference = Reference(self._reference_program.interpreted, self.inputs, self._json)
            get_first = partial(self._expect, points[first_rows], _OUTPUT_BLOCKS, seeds[first_rows].tolist())

        def verify_rows(rows: RowIndices) -> Profile:
            if rows[0] == ranked[0]:
                expectation = get_first()
            else:
                expectation = self._expect(points[rows], _OUTPUT_BLOCKS, seeds[rows].tolist())
            observed = _select_rows(outputs, rows)
            if is_random:
                # A stream can be replayed only from its start, so each row runs again on a stream of its own.
                with self.printed.discard_output():
                    observed = _concatenate_rows(
                        [generate(points[[row]], upto, int(seeds[row])) for row in rows]
                    )
            self._compare_values(expectation, observed, blocks)
            profile = expectation.exact.profile
            self._has_untaken_branch = profile.has_untaken_branch and not is_random
            return profile

        failed_rows = [row for row in outputs.errors if row not in first_rows][:1]
        if failed_rows:
            verify_rows(np.array(failed_rows))
        self._verify_in_two_passes(ranked, len(first_rows), verify_rows)
        return outputs

    def _any_valid_point(self) -> Table:
        self._expect_early(draw_probe_points(self.dimension())[:1], Part.TRANSFORMED_PARAMETERS)
        return super()._any_valid_point()

    def _verify_values(self, points: Table, values: Rows, blocks: Sequence[BlockName]) -> None:
        if len(points):
            rows = rank_rows(points)[:FIRST_ROW_COUNT]
            self._compare_values(self._expect(points[rows], blocks), _select_rows(values, rows), blocks)

    def _compare_values(self, expectation: Expectation, observed: Rows, blocks: Sequence[BlockName]) -> None:
        # An equivalent model block may skip transformed parameters.
        transformed = self._reference_program.program.transformed_parameters
        optional_names = declared_names(transformed) if self.inputs.reference_switches else ()
        spans = self._get_spans(("parameters", *blocks))
        _raise_if_mismatch(expectation.compare_values(observed, spans, optional_names))

    # The reference evaluator

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self._reference_program, self.inputs, self._json)

    @cached_property
    def _parameters(self) -> library.Model:
        self._part(Part.PARAMETERS)
        with _translate_errors(), suppress(RejectionError, NotImplementedFeatureError):
            self._reference.count_coordinates()
        return super()._parameters

    def _expect(self, points: Table, blocks: Sequence[BlockName], seeds: Sequence[int] = ()) -> Expectation:
        with _translate_errors():
            return Expectation(partial(self._reference.evaluate, points, blocks, seeds))

    def _expect_early(
        self, points: Table, part: Part, seeds: Sequence[int] = ()
    ) -> Callable[[], Expectation]:
        """Evaluate before stanli runs `part`. Only a resource limit precedes stanli's own, clearer errors."""
        self._part(part)
        with _translate_errors(), suppress(RejectionError, NotImplementedFeatureError):
            expectation = Expectation(partial(self._reference.evaluate, points, _BLOCKS[part], seeds))
            return lambda: expectation
        return partial(self._expect, points, _BLOCKS[part], seeds)

    def _verify_in_two_passes(
        self, ranked: RowIndices, first_count: int, verify_rows: Callable[[RowIndices], Profile]
    ) -> None:
        """The first pass shows what a row costs, and whether a branch has yet to be taken."""
        profile = verify_rows(ranked[:first_count])
        further_count = count_further_rows(profile, first_count, self._reference.data_size + self.dimension())
        if (rows := ranked[first_count : first_count + further_count]).size:
            verify_rows(rows)

    def _get_spans(self, blocks: Sequence[str]) -> dict[str, Span | None]:
        statements = (node for block in blocks for node in getattr(self._reference_program.program, block))
        return {node.name: node.span for node in statements if isinstance(node, Declare)}


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except NotImplementedFeatureError as error:
        raise VerificationError.from_limitation(
            error.span, f"the reference evaluator lacks {error}"
        ) from None
    except ResourceLimitError as error:
        raise VerificationError.from_limitation(error.span, f"the program needs {error}") from None
    except SolverError as error:
        raise VerificationError.from_limitation(error.span, f"the reference solver fails ({error})") from None
    except EvaluationError as error:
        raise VerificationError.from_mismatch(
            error.span, f"it accepts data that Stan rejects ({error})"
        ) from None


def _raise_if_mismatch(mismatch: Mismatch | None) -> None:
    if mismatch:
        raise VerificationError.from_mismatch(mismatch.span, mismatch.description)


def _select_rows(source: Rows, rows: RowIndices) -> Rows:
    errors = {index: source.errors[row] for index, row in enumerate(rows.tolist()) if row in source.errors}
    return Rows(source.table[rows], errors, source.names)


def _concatenate_rows(parts: Sequence[Rows]) -> Rows:
    starts = np.cumsum([0, *(len(part.table) for part in parts)]).tolist()
    errors = {
        start + row: reason
        for start, part in zip(starts, parts, strict=False)
        for row, reason in part.errors.items()
    }
    return Rows(np.vstack([part.table for part in parts]), errors, parts[0].names)
