"""Running whole programs on the reference evaluator."""

import numpy as np

from workflow.evaluator import CompiledProgram, evaluate_rows
from workflow.language import parse

BLOCKS = ("transformed_parameters", "model", "generated_quantities")


def evaluate_program(code, points, data=None, **options):
    """Return the Evaluation of every variable, and of "target", at unconstrained `points`."""
    compiled, points = CompiledProgram(parse(code)), np.asarray(points, dtype=float)

    def run(lanes):
        variables = compiled.bind_data(data or {}, lanes)
        compiled.run_block("transformed_data", lanes, variables)
        compiled.constrain_parameters(points[lanes.state.rows], lanes, variables)
        for block in BLOCKS:
            compiled.run_block(block, lanes, variables)
        program = compiled.program
        outputs = (*program.parameters, *program.transformed_parameters, *program.generated_quantities)
        names = (node.name for node in outputs if hasattr(node, "name"))
        return {name: variables[name].array for name in names} | {"target": lanes.state.target}

    return evaluate_rows(len(points), run, **options)
