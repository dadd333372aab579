"""Drawing a series inside a loop whose step reads its own datum before its law's arguments are finished.

Each step is run once to get those arguments, undone, and run again on the value that was drawn.
"""

from collections.abc import Collection
from dataclasses import replace

from workflow.derive.elements import sized_type
from workflow.derive.flow import Flow, conditions
from workflow.derive.roles.grouping import cells_of
from workflow.derive.slicing import scoped
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    Block,
    cell,
    declared_in,
    difference,
    indices_of,
    own_parts,
    root_name,
    situated,
    statements_in,
    written_in,
)
from workflow.derive.terms import Observation
from workflow.language import Assign, Break, Continue, Expr, For, If, Name, Node, Stmt, names_in, substitute


def rehearsed(symbols: Symbols, code: Block, series: Collection[str]) -> Block | None:
    """For code that ends with a loop over the steps, and then a loop of draws with the same range."""
    if code and isinstance(guard := code[-1], If) and not guard.otherwise:
        unread = not names_in([*code[:-1], guard.condition]) & set(series)
        inside = rehearsed(symbols, guard.then, series) if unread else None
        return (*code[:-1], replace(guard, then=inside)) if inside else None
    if len(code) < 2 or not isinstance(steps := code[-2], For) or not isinstance(draws := code[-1], For):
        return None
    step, counter = steps.body, Name(steps.variable)
    draw = substitute(draws.body, {draws.variable: counter})
    observations = [each for each in statements_in(code[:-1] + draw) if isinstance(each, Observation)]
    if (steps.lower, steps.upper) != (draws.lower, draws.upper) or names_in(code[:-2]) & set(series):
        return None
    if len(observations) != 1 or observations[0] not in draw or observations[0].cell != (counter,):
        return None
    if any(isinstance(each, Break | Continue) for each in statements_in(step)):
        return None
    flow = Flow(code)
    if flow.reach(guard for _, context in situated(step) for guard in conditions(context)) & set(series):
        return None
    if written_in(draw) - declared_in(draw) - set(series):
        return None

    saved: list[Expr] = []
    for name in sorted(written_in(step) - declared_in(step)):
        writes = [
            each
            for each in statements_in(step)
            if isinstance(each, Assign) and root_name(each.target) == name
        ]
        if all(indices_of(each.target)[:1] == (counter,) for each in writes):
            saved.append(cell(name, [counter]))
            if any(indices_of(each)[:1] != (counter,) for each in cells_of(name, draw)):
                return None
        elif name in names_in(draw):
            return None
        elif not any(steps.variable in names_in(indices_of(each.target)) for each in writes):
            saved.append(Name(name))
        elif not all(each.op == "=" and _is_next(each.target, counter) for each in writes):
            return None
        if any(
            _is_next(read, counter) for each in statements_in(step) for read in cells_of(name, _read_by(each))
        ):
            return None
    copies = tuple(symbols.local("before", sized_type(symbols, each), each) for each in saved)
    undo = tuple(Assign(each, "=", Name(copy.name)) for each, copy in zip(saved, copies, strict=True))
    return (*code[:-2], replace(steps, body=(*copies, *scoped(step), *scoped(draw), *undo, *scoped(step))))


def _is_next(cell: Expr, counter: Name) -> bool:
    """Whether a cell belongs to a later step. If this step only sets such cells, they need no undoing."""
    return any((difference(index, counter) or 0) > 0 for index in indices_of(cell)[:1])


def _read_by(statement: Stmt) -> Node:
    return statement.value if isinstance(statement, Assign) else own_parts(statement)
