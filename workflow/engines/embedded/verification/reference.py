"""The reference evaluator, bound to the inputs of one backend."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from workflow.engines.backend import Table
from workflow.engines.embedded.verification.draw_order import align_draw_order
from workflow.engines.embedded.verification.random_stream import ReplayStream
from workflow.engines.interface import Inputs
from workflow.engines.trees import declared_names
from workflow.evaluator import (
    Array,
    BlockName,
    CompiledProgram,
    Evaluation,
    Lanes,
    Variable,
    evaluate_rows,
)
from workflow.language import Program, names_in

# The key of the log density among an evaluation's values. No Stan variable can have this name.
TARGET = "target"
DENSITY_BLOCKS: tuple[BlockName, ...] = ("transformed_parameters", "model")
# stanli unrolls the loops of a density, at 300 bytes or more for each iteration.
MAX_DENSITY_ITERATIONS = 20_000_000
MAX_OUTPUT_ITERATIONS = 200_000_000
_CACHED_DATA_COUNT = 4


class ReferenceProgram:
    """What all backends of one program share: its compiled form, and recent transformed data."""

    def __init__(self, program: Program, *, is_interpreted: bool = False) -> None:
        self.program, self._is_interpreted = program, is_interpreted
        self.transformed_data_cache: dict[object, dict[str, Array]] = {}

    @cached_property
    def compiled(self) -> CompiledProgram:
        return CompiledProgram(align_draw_order(self.program, is_interpreted=self._is_interpreted))

    @cached_property
    def interpreted(self) -> ReferenceProgram:
        """The same program, with the order of draws that stanli has when it interprets the outputs."""
        return ReferenceProgram(self.program, is_interpreted=True)

    @cached_property
    def transformed_data_inputs(self) -> set[str]:
        return names_in(self.program.transformed_data)

    @cached_property
    def parameters_read_transformed_data(self) -> bool:
        return bool(names_in(self.program.parameters) & declared_names(self.program.transformed_data))


class Reference:
    """`data_key` identifies the values of `inputs.data`."""

    def __init__(self, program: ReferenceProgram, inputs: Inputs, data_key: str) -> None:
        self.program, self._inputs, self._data_key = program, inputs, data_key
        self._switches = inputs.reference_switches or inputs.switches
        self.data_size = sum(
            np.size(value) for value in inputs.data.values() if isinstance(value, np.ndarray)
        )

    def count_coordinates(self) -> int:
        """Raises an EvaluationError if the data are invalid."""
        constants, counts = self.compute_constants(self.program.parameters_read_transformed_data), []

        def record_counts(lanes: Lanes) -> dict[str, Array]:
            counts.extend(self.program.compiled.count_coordinates(lanes, _bind_variables(constants, lanes)))
            return {}

        _raise_first_error(evaluate_rows(1, record_counts))
        return sum(counts)

    def evaluate(
        self, points: Table, blocks: Sequence[BlockName], seeds: Sequence[int] = (), noise_scale: float = 0
    ) -> Evaluation:
        """Return the parameters, the variables of `blocks` and TARGET at unconstrained `points`.

        `seeds` has the seed of each row's random stream.

        Raises:
            EvaluationError: if the data are invalid, or the program is beyond the evaluator.
        """
        program = self.program.program
        constants = self.compute_constants(
            bool(blocks) or self.program.parameters_read_transformed_data, noise_scale
        )
        output_blocks = ("parameters", *(block for block in blocks if block != "model"))
        names = set().union(*(declared_names(getattr(program, block)) for block in output_blocks))

        def run_blocks(lanes: Lanes) -> dict[str, Array]:
            variables = _bind_variables(constants, lanes)
            self.program.compiled.constrain_parameters(points[lanes.state.rows], lanes, variables)
            for block in blocks:
                self.program.compiled.run_block(block, lanes, variables)
            return {name: variables[name].array for name in names} | {TARGET: lanes.state.target}

        return evaluate_rows(
            len(points),
            run_blocks,
            create_stream=lambda row: ReplayStream(seeds[row]),
            noise_scale=noise_scale,
            iteration_limit=MAX_DENSITY_ITERATIONS if "model" in blocks else MAX_OUTPUT_ITERATIONS,
        )

    def compute_constants(self, with_transformed_data: bool, noise_scale: float = 0) -> dict[str, Array]:
        """Return the data and switches, and optionally the transformed data, with one lane each."""
        compiled, cache = self.program.compiled, self.program.transformed_data_cache
        switches = {
            name: self._switches[name]
            for name in self.program.transformed_data_inputs & self._switches.keys()
        }
        key = (self._data_key, frozenset(switches.items()), self._inputs.data_seed, noise_scale)
        transformed_data = cache.get(key) if with_transformed_data else {}
        constants: dict[str, Array] = {}

        def record_constants(lanes: Lanes) -> dict[str, Array]:
            variables = compiled.bind_data({**self._inputs.data, **self._switches}, lanes)
            if transformed_data is None:
                compiled.run_block("transformed_data", lanes, variables)
            constants.update({name: variable.array for name, variable in variables.items()})
            return {}

        evaluation = evaluate_rows(
            1,
            record_constants,
            create_stream=lambda row: ReplayStream(self._inputs.data_seed),
            noise_scale=noise_scale,
            iteration_limit=MAX_OUTPUT_ITERATIONS,
        )
        _raise_first_error(evaluation)
        if transformed_data is not None:
            return constants | transformed_data
        if len(cache) >= _CACHED_DATA_COUNT:
            cache.clear()
        cache[key] = {name: constants[name] for name in declared_names(compiled.program.transformed_data)}
        return constants


def _bind_variables(values: Mapping[str, Array], lanes: Lanes) -> dict[str, Variable]:
    return {name: Variable(value, lanes) for name, value in values.items()}


def _raise_first_error(evaluation: Evaluation) -> None:
    if evaluation.errors:
        raise evaluation.errors[0]
