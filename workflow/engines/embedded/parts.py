"""The parts of a program that stanli is given, each rewritten once for each setting of the switches."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum

from workflow.engines.embedded.arguments import pass_by_value
from workflow.engines.embedded.data_buffers import copy_data_buffers
from workflow.engines.embedded.forced_copies import copy_overwritten_variables
from workflow.engines.embedded.foreach_loops import index_foreach_loops
from workflow.engines.embedded.functions import return_outside_loops
from workflow.engines.embedded.gp_kernels import supply_gp_kernels
from workflow.engines.embedded.guards import guard
from workflow.engines.embedded.invariant_stores import rewrite_invariant_stores
from workflow.engines.embedded.loop_limits import limit_while_loops
from workflow.engines.embedded.places import tag_rejections
from workflow.engines.embedded.refusals import refuse_unsupported_types
from workflow.engines.embedded.repeated_terms import copy_repeated_terms
from workflow.engines.embedded.rewrites import branch_on_random_choices
from workflow.engines.embedded.row_assignments import complete_row_indices
from workflow.engines.embedded.runtime_branches import defer_mixed_branches
from workflow.engines.embedded.skipped_targets import initialize_loop_targets
from workflow.engines.embedded.specialise import drop_unused_functions, fold_switches
from workflow.engines.embedded.staleness import forget_overwritten_constants
from workflow.engines.embedded.student_t_tails import reflect_student_t_tails
from workflow.engines.embedded.supplements import supply_missing_functions
from workflow.engines.embedded.truncation import write_out_truncations
from workflow.engines.embedded.unique_names import rename_reused_locals
from workflow.engines.embedded.whole_vectors import on_whole_vectors
from workflow.engines.messages import mark_prints
from workflow.engines.trees import declared_names
from workflow.language import Program, infer_types, names_in

# Applied in this order to a typed tree. Tests disable a pass by its `__name__`.
PASSES: tuple[Callable[[Program], Program], ...] = (
    guard,
    supply_gp_kernels,
    supply_missing_functions,
    drop_unused_functions,
    write_out_truncations,
    reflect_student_t_tails,
    index_foreach_loops,
    rename_reused_locals,
    limit_while_loops,
    copy_data_buffers,
    copy_overwritten_variables,
    copy_repeated_terms,
    complete_row_indices,
    rewrite_invariant_stores,
    initialize_loop_targets,
    defer_mixed_branches,
    pass_by_value,
    return_outside_loops,
    branch_on_random_choices,
    forget_overwritten_constants,
)


class Part(Enum):
    """Each value names the blocks that the part leaves out."""

    PARAMETERS = ("transformed_parameters", "model", "generated_quantities")
    TRANSFORMED_PARAMETERS = ("model", "generated_quantities")
    OUTPUTS = ("model",)
    DENSITY = ("generated_quantities",)


class Parts:
    def __init__(self, program: Program) -> None:
        self.program = infer_types(tag_rejections(mark_prints(program)))
        self._made: dict[tuple[Part, frozenset[tuple[str, int]], bool], Program] = {}

    def get(self, part: Part, switches: Mapping[str, int], whole: bool = False) -> Program:
        """With `whole`, generated quantities are as `on_whole_vectors` makes them."""
        key = (part, frozenset(switches.items()), whole)
        if key not in self._made:
            self._made[key] = self._make(part, switches, whole)
        return self._made[key]

    def _make(self, part: Part, switches: Mapping[str, int], whole: bool) -> Program:
        program = replace(self.program, **dict.fromkeys(part.value, ()))  # type: ignore[arg-type]
        if part == Part.PARAMETERS and not names_in(program.parameters) & declared_names(
            program.transformed_data
        ):
            program = replace(program, transformed_data=())
        program = drop_unused_functions(fold_switches(program, switches))
        refuse_unsupported_types(program)
        if whole:
            program = on_whole_vectors(program)
        for apply_pass in PASSES:
            program = apply_pass(program)
        return program
