"""A reference evaluator: the values of a typed Stan tree, from NumPy and SciPy alone.

It shares only the parser with the rest of the package, so that it can check the embedded engine.
"""

from workflow.evaluator.errors import (
    EvaluationError,
    NotImplementedFeatureError,
    RejectionError,
    ResourceLimitError,
    SolverError,
)
from workflow.evaluator.lanes import UNASSIGNED_INT, Lanes, Variable, Variables
from workflow.evaluator.program import BlockName, CompiledProgram, Evaluation, evaluate_rows
from workflow.evaluator.standalone import evaluate_lanes, evaluate_on_data
from workflow.evaluator.state import Profile, RandomStream
from workflow.evaluator.values import Array

__all__ = [
    "UNASSIGNED_INT",
    "Array",
    "BlockName",
    "CompiledProgram",
    "Evaluation",
    "EvaluationError",
    "Lanes",
    "NotImplementedFeatureError",
    "Profile",
    "RandomStream",
    "RejectionError",
    "ResourceLimitError",
    "SolverError",
    "Variable",
    "Variables",
    "evaluate_lanes",
    "evaluate_on_data",
    "evaluate_rows",
]
