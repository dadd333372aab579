"""Whether statements reach every cell of a variable exactly once, as far as the text alone can tell."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    Block,
    Context,
    arithmetic,
    bodies,
    difference,
    own_parts,
    statements_in,
)
from workflow.language import (
    Break,
    Continue,
    Declare,
    Expr,
    For,
    If,
    Name,
    Slice,
    Stmt,
    While,
    names_in,
    substitute,
)

Indices = tuple[Expr, ...]
Use = tuple[Indices, Context]
_Range = tuple[Expr, Expr]


class Cover(Enum):
    ONCE = auto()
    GAP = auto()
    OVERLAP = auto()
    UNKNOWN = auto()


def uses_in(block: Block, cell_of: Callable[[Stmt], Indices | None], context: Context = ()) -> list[Use]:
    """The cells that statements use. Two branches that use the same cells count as one unconditional use."""
    found: list[Use] = []
    for statement in block:
        if (indices := cell_of(statement)) is not None:
            found.append((indices, context))
            continue
        if isinstance(statement, If):
            then, otherwise = (uses_in(body, cell_of, context) for body in bodies(statement))
            if len(then) == len(otherwise) and all(map(_same_use, then, otherwise, strict=True)):
                found += then
                continue
        for body in bodies(statement):
            found += uses_in(body, cell_of, (*context, statement))
    return found


def _same_use(one: Use, other: Use) -> bool:
    return one[0] == other[0] and [*map(own_parts, one[1])] == [*map(own_parts, other[1])]


def coverage(symbols: Symbols, shape: tuple[Expr, ...], uses: Sequence[Use]) -> Cover:
    """Each use is the indices of a cell (missing ones mean the whole axis) and the loops that it runs in."""
    shape = tuple(_canonical(symbols, size) for size in shape)
    boxes = [box for indices, context in uses if (box := _box(symbols, shape, indices, context)) is not None]
    if len(boxes) < len(uses):
        return Cover.UNKNOWN
    partial = {axis for box in boxes for axis, size in enumerate(shape) if not _is_whole(box[axis], size)}
    if not partial:
        return Cover.GAP if not boxes else Cover.ONCE if len(boxes) == 1 else Cover.OVERLAP
    if len(partial) > 1:
        return Cover.UNKNOWN
    axis = partial.pop()
    return _along([box[axis] for box in boxes], shape[axis])


def _is_whole(span: _Range, size: Expr) -> bool:
    return difference(span[0], ONE) == 0 and difference(span[1], size) == 0


def _along(ranges: list[_Range], size: Expr) -> Cover:
    """Lay the ranges end to end from 1."""
    next_cell: Expr = ONE
    while ranges:
        steps = []
        for first, _ in ranges:
            steps.append(difference(first, next_cell))
            if steps[-1] == 0:
                break
        else:
            known = [step for step in steps if step is not None]
            if len(known) < len(steps):
                return Cover.UNKNOWN
            return Cover.GAP if min(known) > 0 else Cover.OVERLAP
        next_cell = arithmetic("last + 1", last=ranges.pop(len(steps) - 1)[1])
    left = difference(arithmetic("size + 1", size=size), next_cell)
    return Cover.ONCE if left == 0 else Cover.GAP if left is not None and left > 0 else Cover.UNKNOWN


def _box(
    symbols: Symbols, shape: tuple[Expr, ...], indices: tuple[Expr, ...], context: Context
) -> list[_Range] | None:
    if any(isinstance(each, If | While) for each in context):
        return None
    loops = {each.variable: each for each in context if isinstance(each, For)}
    if any(
        isinstance(each, Break | Continue) for loop in loops.values() for each in statements_in(loop.body)
    ):
        return None
    box: list[_Range] = []
    for axis, size in enumerate(shape):
        index = indices[axis] if axis < len(indices) else Slice()
        if isinstance(index, Slice):
            ends = (index.lower or ONE, index.upper or size)
        elif symbols.rank(index):
            return None
        elif variable := next((v for v in loops if difference(index, Name(v)) is not None), None):
            loop = loops.pop(variable)
            ends = (substitute(index, {variable: loop.lower}), substitute(index, {variable: loop.upper}))
        else:
            ends = (index, index)
        if not all(symbols.is_data(name) for name in names_in(ends)):
            return None
        box.append((_canonical(symbols, ends[0]), _canonical(symbols, ends[1])))
    return None if loops else box


def _canonical(symbols: Symbols, size: Expr) -> Expr:
    """See through `int J = N;` in transformed data."""
    aliases = {
        each.name: each.value
        for each in symbols.program.transformed_data
        if isinstance(each, Declare) and isinstance(each.value, Name) and each.name not in symbols.reassigned
    }
    return substitute(size, aliases)
