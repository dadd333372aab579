"""The program as one list of plain statements, in which each density is a single event."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from workflow.derive.flow import Flow
from workflow.derive.lower.accumulators import add_directly, propagate_copies, simplify_indices
from workflow.derive.lower.events import single_events
from workflow.derive.lower.inline import inline_lp, inline_terms
from workflow.derive.lower.missing import separate_missing
from workflow.derive.lower.mixtures import gather_components
from workflow.derive.lower.normalise import normalise
from workflow.derive.lower.split import split
from workflow.derive.lower.subjects import find_subjects, name_previous_values
from workflow.derive.symbols import TRANSFORMED_DATA, Symbols
from workflow.derive.syntax import Block, Context, at_line, statements_in, transform
from workflow.language import Increment, Span, Stmt, Tilde, names_in

DEEPEST_INLINING = 8


@dataclass(frozen=True)
class Lowered:
    """Transformed data, transformed parameters and the model, in that order.

    `early` holds the places of the terms that transformed parameters add, which no switch can turn off.
    `adjusted` is the place of a `jacobian +=`, which is left out.
    """

    symbols: Symbols
    body: Block
    early: frozenset[Span | None]
    adjusted: Span | None

    @cached_property
    def flow(self) -> Flow:
        return flow_of(self.symbols, self.body)

    @cached_property
    def whole_flow(self) -> Flow:
        return Flow(self.body, self.symbols.parameters)


def flow_of(symbols: Symbols, body: Block) -> Flow:
    """What sets a parameter's size is part of the design, even if it is computed from the outcome."""
    sizes = names_in(size for name in symbols.parameters for size in symbols.sized[name].shape)
    return Flow(body, symbols.parameters, sizes & symbols.names_of(TRANSFORMED_DATA))


def lower(symbols: Symbols, observed: Collection[str] | None, open_functions: bool) -> Lowered:
    program = symbols.program
    data = normalise(symbols, program.transformed_data, {}, top=True)
    parameters = transform(
        normalise(symbols, program.transformed_parameters, {}, top=True),
        lambda each, _: _inlined_in_place(symbols, each),
    )
    increments = [each for each in statements_in(parameters) if isinstance(each, Increment | Tilde)]
    adjusted = next((each.span for each in increments if _is_jacobian(each)), None)
    body = (
        data
        + transform(parameters, _without_jacobian)
        + inline_lp(symbols, normalise(symbols, program.model, {}))
    )

    for _ in range(DEEPEST_INLINING):
        opened = inline_terms(symbols, body, open_functions)
        opened = propagate_copies(symbols, add_directly(symbols, opened))
        if opened == body:
            break
        body = opened
    body = simplify_indices(symbols, single_events(symbols, split(symbols, simplify_indices(symbols, body))))
    body = gather_components(symbols, body, flow_of(symbols, body))
    body = single_events(symbols, split(symbols, body))
    body = separate_missing(symbols, body, flow_of(symbols, body))
    body = name_previous_values(symbols, body)
    body = find_subjects(symbols, body, flow_of(symbols, body), observed)
    return Lowered(symbols, body, frozenset(each.span for each in increments), adjusted)


def _inlined_in_place(symbols: Symbols, statement: Stmt) -> Block | None:
    inlined = inline_lp(symbols, (statement,))
    return None if inlined == (statement,) else at_line(inlined, statement.span)


def _is_jacobian(statement: Stmt) -> bool:
    return isinstance(statement, Increment) and statement.accumulator == "jacobian"


def _without_jacobian(statement: Stmt, _: Context) -> Block | None:
    return () if _is_jacobian(statement) else None
