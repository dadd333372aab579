"""Ordering the draws of a series so that each reads only values that are drawn already."""

from collections.abc import Collection

from workflow.derive.coverage import Cover, coverage
from workflow.derive.definitions import Definitions
from workflow.derive.elements import is_single, shape
from workflow.derive.flow import Flow
from workflow.derive.products.rehearsal import rehearsed
from workflow.derive.refusal import Refusal
from workflow.derive.roles.grouping import cells_of
from workflow.derive.slicing import prune, scoped
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    Block,
    Context,
    declared_in,
    difference,
    each_block,
    expr,
    indices_of,
    linear,
    loops_in,
    nest,
    own_parts,
    root_name,
    situated,
    statements_in,
    transform,
    written_in,
)
from workflow.derive.terms import Observation
from workflow.language import (
    Assign,
    Break,
    Continue,
    Expr,
    For,
    If,
    Index,
    Name,
    Node,
    Scope,
    Stmt,
    names_in,
    rewrite,
    substitute,
)

DEEPEST_DEFINITION = 4


def in_linear_time(symbols: Symbols, code: Block, series: Collection[str]) -> Block | None:
    """`code` holds an Observation for each draw of the variables in `series`, which other draws read."""
    return in_one_pass(symbols, code, series) or rehearsed(symbols, _earliest(code, series), series)


def in_one_pass(symbols: Symbols, code: Block, series: Collection[str]) -> Block | None:
    code = _earliest(code, series)
    if _one_pass_suffices(symbols, code, series):
        return code
    fused = _fused(symbols, code, series)
    return prune(fused, series) if fused and _one_pass_suffices(symbols, fused, series) else None


def _earliest(code: Block, series: Collection[str]) -> Block:
    """Move each draw, and whatever needs no drawn value, up past the statements that it does not need."""
    flow = Flow(code)

    def is_stale(statement: Stmt) -> bool:
        inside = statements_in((statement,))
        read = [
            getattr(each, "value", None) or own_parts(each)
            for each in inside
            if not isinstance(each, Observation)
        ]
        return bool(flow.reach(read) & set(series))

    def can_pass(mover: Stmt, other: Stmt) -> bool:
        if any(isinstance(each, Break | Continue) for each in statements_in((mover, other))):
            return False
        if not is_stale(other) or (
            is_stale(mover) and (not _draws(mover) or _draws(other) or loops_in((mover,)))
        ):
            return False
        ours, theirs = (declared_in((each,)) | written_in((each,)) for each in (mover, other))
        return not (theirs & names_in(mover) | ours & (theirs | names_in(other))) - set(series)

    def reorder(block: Block) -> Block:
        result: list[Stmt] = []
        for statement in (
            inner for each in block for inner in (each.body if isinstance(each, Scope) else (each,))
        ):
            at = len(result)
            while at and can_pass(statement, result[at - 1]):
                at -= 1
            result.insert(at, statement)
        return tuple(result)

    return each_block(code, lambda block: reorder(block) if any(map(_draws, block)) else block)


def _draws(statement: Stmt) -> bool:
    return any(isinstance(each, Observation) for each in statements_in((statement,)))


def _reads(statement: Stmt, name: str) -> list[Expr]:
    """The cells that the statement itself reads."""
    if isinstance(statement, Assign):
        return list(cells_of(name, [statement.value, *indices_of(statement.target)]))
    return [] if isinstance(statement, Observation) else list(cells_of(name, own_parts(statement)))


def _one_pass_suffices(symbols: Symbols, code: Block, series: Collection[str]) -> bool:
    draws = [(each, context) for each, context in situated(code) if isinstance(each, Observation)]

    def is_ready(read: Expr, context: Context, draw: Observation, around: Context) -> bool:
        ours, theirs = ({id(loop): loop for loop in loops_in(each)} for each in (context, around))
        if theirs and list(theirs)[-1] in ours:
            return not _drawn_later(read, draw, loops_in(around)[-1])
        running = {loop.variable for key, loop in ours.items() if key not in theirs and isinstance(loop, For)}
        pairs = zip(indices_of(read), draw.cell or (), strict=False)
        return any(is_single(symbols, a) and a != b and not names_in(a) & running for a, b in pairs)

    return all(
        any(
            is_ready(read, context, draw, around)
            for draw, around in draws
            if draw.outcome == name and loops_in(around)
        )
        or not any(loops_in(around) for draw, around in draws if draw.outcome == name)
        for statement, context in situated(code)
        for name in series
        for read in _reads(statement, name)
    )


def _drawn_later(read: Expr, draw: Observation, loop: Stmt) -> bool:
    """Whether the loop reaches the cell that is read after the draw's own, as one that counts down does."""
    counter = Name(loop.variable) if isinstance(loop, For) else None
    for theirs, ours in zip(indices_of(read), draw.cell or (), strict=False):
        if counter in (multiples := linear(ours)[0]):
            return (difference(theirs, ours) or 0) * multiples[counter or ours] > 0
    return False


def _fused(symbols: Symbols, code: Block, series: Collection[str]) -> Block | None:
    """Move the draws into the loop that computes their arguments from earlier values."""
    draws = [(each, context) for each, context in situated(code) if isinstance(each, Observation) and context]
    if len(draws) != 1:
        return None
    draw, context = draws[0]
    loops = [each for each in context if isinstance(each, For)]
    counters = tuple(Name(loop.variable) for loop in loops)
    if (
        len(loops) < len(context)
        or any(len(loop.body) > 1 for loop in loops[:-1])
        or set(counters) != set(draw.cell or ())
    ):
        return None
    flow = Flow(code)
    definitions = Definitions(symbols, code, flow)

    def stale(block: Block) -> set[str]:
        names = names_in(block) - declared_in(block) - set(series)
        return {name for name in names if flow.reach(Name(name)) & set(series)}

    def opened(node: Node) -> Node:
        if not isinstance(node, Index) or (name := root_name(node) or "") not in names:
            return node
        value = definitions.value(node, draw) if len(flow.writes[name]) == 1 else None
        return value if value and not names_in(value) & set(series) else node

    step = loops[-1].body
    for _ in range(DEEPEST_DEFINITION):
        names = stale(step)
        step = rewrite(step, opened)
    arrays = sorted(stale(step), key=lambda name: definitions.position(flow.writes[name][-1][0]))
    cells = {indices_of(each) for name in arrays for each in cells_of(name, step)}
    if (
        len(cells) != 1
        or set(at := cells.pop()) != set(counters)
        or not all(map(definitions.written_once, arrays))
    ):
        return None
    if not all(isinstance(each, Assign) for name in arrays for each, _ in flow.writes[name]):
        return None
    first = definitions.position(flow.writes[arrays[-1]][0][0])
    others = names_in([*step, *map(own_parts, loops)]) - declared_in((loops[0],)) - set(arrays) - set(series)
    if any(definitions.position(each) > first for name in others for each, _ in flow.writes.get(name, ())):
        return None
    if written_in(step) - declared_in(step) - set(series):
        return None
    everywhere = coverage(symbols, shape(symbols, Name(arrays[-1])), [(at, context)]) == Cover.ONCE

    def with_draws(block: Block) -> Block:
        result: list[Stmt] = []
        for statement in block:
            result.append(statement)
            if isinstance(statement, Assign) and root_name(statement.target) == arrays[-1]:
                written = indices_of(statement.target)
                ready = {each.target for each in result if isinstance(each, Assign)}
                if len(written) != len(at) or any(Index(Name(name), written) not in ready for name in arrays):
                    raise _NotFusible
                here = step if everywhere else (If(_within(loops), step),)
                result += scoped(
                    substitute(here, {root_name(c) or "": i for c, i in zip(at, written, strict=True)})
                )
        return tuple(result)

    try:
        return each_block(transform(code, lambda each, _: () if each is loops[0] else None), with_draws)
    except _NotFusible:
        return None


class _NotFusible(Exception):
    pass


def _within(loops: list[For]) -> Expr:
    tests = [expr("n >= a && n <= b", n=Name(loop.variable), a=loop.lower, b=loop.upper) for loop in loops]
    return tests[0] if len(tests) == 1 else expr("a && b", a=tests[0], b=_within(loops[1:]))


def sweeps(symbols: Symbols, code: Block, series: Collection[str]) -> Block:
    """Run all the code once for each step of the series, and draw only that step. Slow, but general."""
    draws = [each for each in statements_in(code) if isinstance(each, Observation)]
    lengths = {len(each.cell) if each.cell else 0 for each in draws}
    shapes = {symbols.sized[name].shape[: max(lengths)] for name in series}
    if len(lengths) > 1 or 0 in lengths or len(shapes) > 1:
        raise Refusal(
            draws[0].span, "these terms read other observations, in an order that cannot be followed"
        )
    sizes = shapes.pop()
    reads = [
        indices_of(read) for each in statements_in(code) for name in series for read in _reads(each, name)
    ]
    shifted = {
        axis for at in reads for axis, index in enumerate(at[: len(sizes)]) if not isinstance(index, Name)
    }
    axes = sorted(shifted) if len(shifted) == 1 else range(len(sizes))
    steps = {axis: symbols.counter("sweep") for axis in axes}

    def only_this_step(statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Observation):
            return None
        inner: Block = (statement,)
        for axis, step in steps.items():
            inner = (If(expr("n == step", n=(statement.cell or ())[axis], step=Name(step)), inner),)
        return inner

    return nest([(step, sizes[axis]) for axis, step in steps.items()], transform(code, only_this_step))
