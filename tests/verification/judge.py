"""Judging every row that the embedded engine returns for a program, where verification checks a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from unittest.mock import patch

import numpy as np

from tests.verification.program_generator import GLOBAL_NAME_PATTERN, GeneratedProgram
from workflow.engines import Inputs, Nuts, get_engine
from workflow.engines.embedded.verification.draw_order import align_draw_order
from workflow.engines.embedded.verification.random_stream import ReplayStream
from workflow.engines.embedded.verification.reference import DENSITY_BLOCKS, TARGET
from workflow.engines.executable import _stream as scramble_seed
from workflow.engines.interface import Executable, Generator, UnsupportedError, Values, VerificationError
from workflow.engines.trees import declared_names
from workflow.errors import WorkflowError
from workflow.evaluator import BlockName, CompiledProgram, Lanes, Variable, evaluate_rows
from workflow.language import parse

SETTINGS = Nuts(chains=1, warmup=40, draws=30, max_treedepth=4, metric="diag_e")
RELATIVE_TOLERANCE = ABSOLUTE_TOLERANCE = 1e-7
DATA_SEED, OUTPUT_SEED = 1, 2
OUTPUT_BLOCKS: tuple[BlockName, ...] = ("transformed_parameters", "generated_quantities")


class Outcome(StrEnum):
    RIGHT = "right"
    REFUSED_BY_VERIFICATION = "refused by verification"
    REFUSED_OTHERWISE = "refused otherwise"
    WRONG_RETURNED = "WRONG RETURNED"
    WRONG_EVALUATOR = "WRONG EVALUATOR"
    CRASH = "crash or hang"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""


def judge_program(program: GeneratedProgram, *, verify: bool = True) -> Verdict:
    """Sample, evaluate the density and generate, and compare each result with the sequential evaluator."""
    executable = get_engine("embedded").build(tree := parse(program.code))
    inputs = Inputs(program.data, data_seed=DATA_SEED, verify=verify)
    try:
        fit = executable.sample(inputs, SETTINGS, progress=False)
        draws = {name: value[0] for name, value in fit.values.items()}
        points = executable.unconstrain(inputs, draws)
        expected = evaluate_sequentially(program, points, DENSITY_BLOCKS)
        if mismatch := find_mismatch(Evaluator(program).evaluate(points, DENSITY_BLOCKS), expected):
            return Verdict(Outcome.WRONG_EVALUATOR, f"with vectorization, {mismatch}")
        mismatch = find_mismatch(draws | {TARGET: fit.stats["lp"][0]}, expected)
        mismatch = mismatch or find_mismatch({TARGET: executable.log_density(inputs, draws)}, expected)
        if not mismatch and tree.generated_quantities:
            mismatch = _find_output_mismatch(program, executable, inputs, draws, points)
    except WorkflowError as error:
        return classify_error(error)
    return Verdict(Outcome.WRONG_RETURNED, mismatch) if mismatch else Verdict(Outcome.RIGHT)


def _find_output_mismatch(
    program: GeneratedProgram, executable: Executable, inputs: Inputs, draws: Values, points: np.ndarray
) -> str | None:
    generated = executable.generate(inputs, draws, count=len(points), seed=OUTPUT_SEED)
    if generated.failed.any():
        return f"a draw failed: {generated.reasons[0]}"
    stream = ReplayStream(scramble_seed(OUTPUT_SEED))
    expected = evaluate_sequentially(program, points, OUTPUT_BLOCKS, [stream] * len(points))
    names = [name for name in expected if GLOBAL_NAME_PATTERN.fullmatch(name)]
    random_names = [name for name in names if name.startswith("draw")]
    if mismatch := find_mismatch(
        generated.values, expected, [name for name in names if name not in random_names]
    ):
        return mismatch
    if not find_mismatch(generated.values, expected, random_names):
        return None
    # Unverified, since a call with one row would verify that row, and the call above need not have.
    values = generate_separately(executable.generator(replace(inputs, verify=False)), draws)
    # Either of stanli's two orders of draws gives the right distribution.
    for is_interpreted in (True, False):
        streams = [ReplayStream(scramble_seed(row)) for row in range(len(points))]
        expected = evaluate_sequentially(
            program, points, OUTPUT_BLOCKS, streams, is_interpreted=is_interpreted
        )
        if not (mismatch := find_mismatch(values, expected, random_names)):
            break
    return mismatch


def generate_separately(generate: Generator, draws: Values) -> Values:
    """Generate each row with its index as the seed.

    stanli omits a draw that no output depends on. If that is a row's last draw, it shifts the stream of the
    later rows, and no distribution changes.
    """
    rows = [
        generate({name: value[[row]] for name, value in draws.items()}, count=1, seed=row).values
        for row in range(len(draws["mu"]))
    ]
    return _concatenate_rows(rows)


def classify_error(error: WorkflowError) -> Verdict:
    detail = str(error).partition(" CmdStan ")[0]
    if isinstance(error, VerificationError):
        return Verdict(Outcome.REFUSED_BY_VERIFICATION, detail)
    prefix = "" if isinstance(error, UnsupportedError) else f"{type(error).__name__}: "
    return Verdict(Outcome.REFUSED_OTHERWISE, prefix + detail)


def find_mismatch(actual: Values, expected: Values, names: Sequence[str] | None = None) -> str | None:
    """Describe the first of `names` (by default, those in `actual`) that differs. TARGET may be offset."""
    for name in actual if names is None else names:
        if name not in actual or actual[name].shape != expected[name].shape:
            return f"{name} is missing or does not have the shape {expected[name].shape}"
        value = actual[name]
        if name == TARGET:
            value = value + (expected[name][0] - value[0])
        is_close = np.isclose(value, expected[name], RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE)
        if not is_close.all():
            index = tuple(np.argwhere(~is_close)[0].tolist())
            row_count = int((~is_close).reshape(len(value), -1).any(axis=1).sum())
            difference = f"{value[index]:.9g}, not {expected[name][index]:.9g}"
            return f"{name}{list(index)} is {difference} ({row_count} rows differ)"
    return None


def evaluate_sequentially(
    program: GeneratedProgram,
    points: np.ndarray,
    blocks: Sequence[BlockName],
    streams: Sequence[ReplayStream] = (),
    *,
    is_interpreted: bool = False,
) -> Values:
    """Evaluate one row at a time with no vectorized loop. `streams` has the random stream of each row."""
    with patch("workflow.evaluator.statements.find_private_names", lambda loop, program: None):
        evaluator = Evaluator(program, is_interpreted=is_interpreted)
        rows = [
            evaluator.evaluate(points[[row]], blocks, lambda _, row=row: streams[row])
            for row in range(len(points))
        ]
    return _concatenate_rows(rows)


def _concatenate_rows(rows: Sequence[Values]) -> Values:
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


class Evaluator:
    """The reference evaluator, without the verification code around it. Any rejection is raised.

    With `has_stanli_order`, it takes random numbers in stanli's order, and otherwise in the program's.
    """

    def __init__(
        self, program: GeneratedProgram, *, has_stanli_order: bool = True, is_interpreted: bool = False
    ) -> None:
        tree = parse(program.code)
        if has_stanli_order:
            tree = align_draw_order(tree, is_interpreted=is_interpreted)
        self._compiled = CompiledProgram(tree)
        self._constants: dict[str, np.ndarray] = {}

        def run(lanes: Lanes) -> Mapping[str, np.ndarray]:
            variables = self._compiled.bind_data(program.data, lanes)
            self._compiled.run_block("transformed_data", lanes, variables)
            self._constants = {name: variable.array for name, variable in variables.items()}
            return {}

        for error in evaluate_rows(1, run, create_stream=lambda row: ReplayStream(DATA_SEED)).errors.values():
            raise error

    def evaluate(self, points: np.ndarray, blocks: Sequence[BlockName], create_stream=ReplayStream) -> Values:
        tree = self._compiled.program
        output_blocks = ("parameters", *(block for block in blocks if block != "model"))
        names = set().union(*(declared_names(getattr(tree, block)) for block in output_blocks))

        def run(lanes: Lanes) -> Mapping[str, np.ndarray]:
            variables = {name: Variable(value, lanes) for name, value in self._constants.items()}
            self._compiled.constrain_parameters(points[lanes.state.rows], lanes, variables)
            for block in blocks:
                self._compiled.run_block(block, lanes, variables)
            values = {name: variable.array for name, variable in variables.items() if name in names}
            return values | {TARGET: lanes.state.target}

        evaluation = evaluate_rows(len(points), run, create_stream=create_stream)
        for error in evaluation.errors.values():
            raise error
        return evaluation.values
