"""Judging the evaluator and the embedded engine against CmdStan, on many programs with one compile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched

import numpy as np

from tests.verification.judge import (
    DATA_SEED,
    OUTPUT_BLOCKS,
    OUTPUT_SEED,
    Evaluator,
    Outcome,
    Verdict,
    classify_error,
    find_mismatch,
    generate_separately,
)
from tests.verification.program_generator import (
    DATA_DECLARATIONS,
    GLOBAL_NAME_PATTERN,
    PARAMETERS,
    GeneratedProgram,
)
from workflow.engines import Inputs, get_engine
from workflow.engines.embedded.verification.draw_order import align_draw_order
from workflow.engines.embedded.verification.reference import DENSITY_BLOCKS, TARGET
from workflow.engines.interface import Executable, Values
from workflow.engines.trees import declared_names, draws_at_random
from workflow.errors import WorkflowError
from workflow.language import Assign, Declare, Name, Program, infer_types, parse, to_stan

POINT_COUNT = 24
# Compile time grows faster than the program.
BATCH_SIZE = 17
_BLOCKS = ("transformed_data", "transformed_parameters", "model", "generated_quantities")
_DECLARATIONS = f"""
    data {{ {" ".join(DATA_DECLARATIONS.values())} int selected; }}
    parameters {{ {" ".join(declaration for declaration, *_ in PARAMETERS.values())} }}
"""


def merge_programs(programs: Sequence[GeneratedProgram]) -> Program:
    """Return one program that runs the one whose seed is the data `selected`, with all the parameters."""
    merged = parse(_DECLARATIONS)
    guard_template = parse("data { int selected; } model { if (selected == 0) { } }").model[0]
    for program in programs:
        tree = parse(GLOBAL_NAME_PATTERN.sub(rf"\g<0>_{program.seed}", program.code))
        seed = replace(guard_template.condition.right, text=str(program.seed))
        guard = replace(guard_template, condition=replace(guard_template.condition, right=seed))
        merged = replace(merged, functions=merged.functions + tree.functions)
        for block in _BLOCKS:
            declarations, body = [], []
            for statement in getattr(tree, block):
                if block == "model" or not isinstance(statement, Declare):
                    body.append(statement)
                    continue
                declarations.append(replace(statement, value=None))
                if statement.value:
                    body.append(Assign(Name(statement.name), "=", statement.value))
            guarded = (replace(guard, then=tuple(body)),) if body else ()
            merged = replace(merged, **{block: (*getattr(merged, block), *declarations, *guarded)})
    # Parsing the text gives every node a line of one source.
    return parse(to_stan(merged))


def judge_on_cmdstan(programs: Iterable[GeneratedProgram]) -> Iterator[tuple[int, Verdict]]:
    """Yield each seed with its verdict."""
    # Random transformed data change the stream of generated quantities, so they go into the last batches.
    ordered = sorted(programs, key=lambda program: draws_at_random(parse(program.code).transformed_data))
    for batch in batched(ordered, BATCH_SIZE, strict=False):
        tree = merge_programs(batch)
        merged, has_same_stream = (
            get_engine("cmdstan").build(tree),
            not draws_at_random(tree.transformed_data),
        )
        for program in batch:
            yield program.seed, _judge_program(program, merged, has_same_stream)


def _judge_program(program: GeneratedProgram, merged: Executable, has_same_stream: bool) -> Verdict:
    tree = parse(program.code)
    draws = _draw_parameters(program, declared_names(tree.parameters))
    merged_inputs = Inputs(program.data | {"selected": program.seed}, data_seed=DATA_SEED)
    outputs = merged.generate(merged_inputs, draws, count=POINT_COUNT, seed=OUTPUT_SEED)
    assert not outputs.failed.any(), f"seed {program.seed} fails on CmdStan: {outputs.reasons}"
    names = sorted(declared_names(tree.transformed_parameters + tree.generated_quantities))
    expected = {name: outputs.values[f"{name}_{program.seed}"] for name in names}
    expected[TARGET] = merged.log_density(merged_inputs, draws)
    deterministic_names = [name for name in names if not name.startswith("draw")]

    executable = get_engine("embedded").build(tree)
    inputs = Inputs(program.data, data_seed=DATA_SEED)
    points = executable.unconstrain(inputs, draws)
    values = _evaluate_program(Evaluator(program, has_stanli_order=False), points)
    if mismatch := find_mismatch(values, expected, [*deterministic_names, TARGET]):
        return Verdict(Outcome.WRONG_EVALUATOR, mismatch)
    if draws_at_random(tree.transformed_data):
        # stanli may take other numbers from the stream than CmdStan, and all results may depend on them.
        expected = _evaluate_program(Evaluator(program), points)

    try:
        values = {TARGET: executable.log_density(inputs, draws)}
        mismatch = find_mismatch(values, expected)
        if names and not mismatch:
            values = executable.generate(inputs, draws, count=POINT_COUNT, seed=OUTPUT_SEED).values
            mismatch = find_mismatch(values, expected, deterministic_names)
        is_comparable = has_same_stream and not program.has_unordered_draws and _has_written_order(tree)
        if names != deterministic_names and is_comparable and not mismatch:
            generate = executable.generator(inputs, like_cmdstan=True)
            random_names = [name for name in names if name not in deterministic_names]
            values = generate(draws, count=POINT_COUNT, seed=OUTPUT_SEED).values
            if find_mismatch(values, expected, random_names):
                values = generate_separately(merged.generator(merged_inputs), draws)
                expected = {name: values[f"{name}_{program.seed}"] for name in random_names}
                mismatch = find_mismatch(generate_separately(generate, draws), expected, random_names)
    except WorkflowError as error:
        return classify_error(error)
    return Verdict(Outcome.WRONG_RETURNED, mismatch) if mismatch else Verdict(Outcome.RIGHT)


def _evaluate_program(evaluator: Evaluator, points: np.ndarray) -> Values:
    return evaluator.evaluate(points, OUTPUT_BLOCKS) | evaluator.evaluate(points, DENSITY_BLOCKS)


def _has_written_order(tree: Program) -> bool:
    """Whether stanli is expected to make each draw of generated quantities, in the order of the text."""
    aligned = align_draw_order(tree)
    return replace(aligned, functions=aligned.functions[: len(tree.functions)]) == infer_types(tree)


def _draw_parameters(program: GeneratedProgram, varied_names: set[str]) -> Values:
    """A parameter that `program` lacks is constant, so its Jacobian cancels in differences of the density."""
    executable = get_engine("embedded").build(parse(_DECLARATIONS))
    inputs = Inputs(program.data | {"selected": program.seed})
    shape = (POINT_COUNT, executable.density(inputs).dimension)
    draws = executable.constrain(inputs, np.random.default_rng(program.seed).normal(size=shape))
    return {
        name: value if name in varied_names else value[:1].repeat(POINT_COUNT, axis=0)
        for name, value in draws.items()
    }
