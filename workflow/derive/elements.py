"""Sizes and single elements of container expressions, found by type and never by pushing an index blindly."""

from collections.abc import Sequence

from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, arithmetic, call, expr, integer, literal_value
from workflow.language import (
    INT,
    ArrayLiteral,
    Binary,
    Call,
    Declare,
    Expr,
    Index,
    Name,
    Number,
    RowLiteral,
    SizedType,
    Slice,
    Unary,
    walk,
)

ELEMENTWISE_FUNCTIONS = frozenset(
    """exp exp2 expm1 log log2 log10 log1p log1m sqrt cbrt square inv inv_sqrt inv_square abs logit inv_logit
    log_inv_logit log1m_inv_logit log1p_exp log1m_exp inv_cloglog Phi Phi_approx inv_Phi sin cos tan tanh
    lgamma pow""".split()  # noqa: SIM905
)
_SCALAR_OPERATORS = {"+": "+", "-": "-", ".*": "*", "./": "/", ".^": "^", "*": "*", "/": "/"}
FLATTENERS = ("to_vector", "to_row_vector", "to_array_1d")
_AS_INDEX = {
    ("segment", 3): "a[b : b + c - 1]",
    ("head", 2): "a[1 : b]",
    ("tail", 2): "a[n - b + 1 : n]",
    ("row", 2): "a[b]",
    ("col", 2): "a[ : , b]",
    ("sub_col", 4): "a[b : b + d - 1, c]",
    ("sub_row", 4): "a[b, c : c + d - 1]",
}


def is_single(symbols: Symbols, index: Expr) -> bool:
    """Whether an index picks one element, and so drops an axis."""
    return not isinstance(index, Slice) and symbols.rank(index) == 0


def as_index(symbols: Symbols, node: Expr) -> Expr:
    """`segment`, `col` and their kin as plain indexing, and `y[i][j]` as `y[i, j]`."""
    if isinstance(node, Call) and (template := _AS_INDEX.get((node.name, len(node.args)))):
        parts = dict(zip("abcd", node.args, strict=False))
        node = expr(template, n=shape(symbols, node.args[0])[0], **parts)
    if isinstance(node, Index) and isinstance(inner := as_index(symbols, node.base), Index):
        first, *rest = node.indices
        if all(is_single(symbols, each) for each in inner.indices):
            return Index(inner.base, inner.indices + node.indices)
        if not rest and is_single(symbols, first) and isinstance(inner.base, Name):
            temporaries: list[Declare] = []
            picked = element(symbols, inner, first, temporaries)
            return node if temporaries else picked
    return node


def elementwise_operands(symbols: Symbols, node: Expr) -> tuple[Expr, ...]:
    """The operands of an operation that works on each element alone; none for any other."""
    match node:
        case Unary("-" | "+", operand):
            return (operand,)
        case Binary("*", left, right) if symbols.rank(left) and symbols.rank(right):
            return ()
        case Binary("/", _, right) if symbols.rank(right):
            return ()
        case Binary(op, left, right) if op in _SCALAR_OPERATORS:
            return left, right
        case Call(name, args) if name in ELEMENTWISE_FUNCTIONS and not symbols.function(name, args):
            return args
    return ()


def _same_elements(symbols: Symbols, node: Expr) -> Expr | None:
    """What a one-dimensional transpose or conversion holds."""
    match node:
        case Unary("'", inner) if symbols.rank(inner) == 1:
            return inner
        case Call(name, (inner,)) if name in FLATTENERS and symbols.rank(inner) == 1:
            return inner
    return None


def shape(symbols: Symbols, node: Expr) -> tuple[Expr, ...]:
    """One size for each index, from declarations where they tell, and else measured when the code runs."""
    type = symbols.type_of(node)
    if type.rank == 0:
        return ()
    node = as_index(symbols, node)
    if inner := _same_elements(symbols, node):
        return shape(symbols, inner)
    if containers := [each for each in elementwise_operands(symbols, node) if symbols.rank(each)]:
        return shape(symbols, containers[0])
    match node:
        case Name(name) if name in symbols.sized and name not in symbols.resized:
            return symbols.sized[name].shape
        case Index(base, indices):
            sizes = shape(symbols, base)
            kept = [
                _index_length(symbols, index, size)
                for index, size in zip(indices, sizes, strict=False)
                if not is_single(symbols, index)
            ]
            return (*kept, *sizes[len(indices) :])
        case ArrayLiteral(items) | RowLiteral(items) if items:
            return (integer(len(items)), *shape(symbols, items[0]))
        case Call("reverse", (inner,)):
            return shape(symbols, inner)
        case Call("rep_vector" | "rep_row_vector", (_, size)):
            return (size,)
        case Binary("*", left, right):
            rows = shape(symbols, left)[:1] if type.base != "row_vector" else ()
            return rows + (shape(symbols, right)[-1:] if type.base != "vector" else ())
    if type.rank == 1:
        return (call("size", node),)
    if type.dims == 0:
        return call("rows", node), call("cols", node)
    return tuple(Index(call("dims", node), (integer(axis + 1),)) for axis in range(type.rank))


def _index_length(symbols: Symbols, index: Expr, size: Expr) -> Expr:
    if isinstance(index, Slice):
        return arithmetic("b - a + 1", a=index.lower or ONE, b=index.upper or size)
    return shape(symbols, index)[0]


def sized_type(symbols: Symbols, node: Expr) -> SizedType:
    type, sizes = symbols.type_of(node), shape(symbols, node)
    return SizedType(type.base, sizes[type.dims :], sizes[: type.dims])


def hold(symbols: Symbols, node: Expr, name: str, temporaries: list[Declare]) -> Name:
    """Evaluate an expression once, into a new local."""
    temporaries.append(symbols.local(name, sized_type(symbols, node), node))
    return Name(temporaries[-1].name)


def element(
    symbols: Symbols, node: Expr, position: Expr, temporaries: list[Declare], name: str = "values"
) -> Expr:
    """`node[position]`, or a scalar itself. What must be computed whole is added to `temporaries`."""

    def pick(inner: Expr, at: Expr = position) -> Expr:
        return element(symbols, inner, at, temporaries, name)

    if symbols.rank(node) == 0:
        # Left in place, `mean(x)` would be computed again for every element.
        costly = any(isinstance(each, Call) and any(map(symbols.rank, each.args)) for each in walk(node))
        return hold(symbols, node, "value", temporaries) if costly else node
    node = as_index(symbols, node)
    if inner := _same_elements(symbols, node):
        return _like(symbols, pick(inner), node)
    if elementwise_operands(symbols, node):
        match node:
            case Unary(op, operand):
                return Unary(op, pick(operand))
            case Binary(op, left, right) if symbols.rank(node) == 1 or op in "+-":
                return Binary(_SCALAR_OPERATORS[op], pick(left), pick(right))
            case Call(function, args):
                return Call(function, tuple(pick(each) for each in args))
    match node:
        case Name():
            return Index(node, (position,))
        case Call("reverse", (inner,)):
            return pick(inner, arithmetic("size + 1 - n", size=shape(symbols, inner)[0], n=position))
        case Call("rep_vector" | "rep_row_vector", (value, _)):
            return _like(symbols, pick(value), node)
        case Index(base, indices):
            axis = next((i for i, each in enumerate(indices) if not is_single(symbols, each)), len(indices))
            index = indices[axis] if axis < len(indices) else Slice()
            if isinstance(index, Slice):
                index = arithmetic("n + first - 1", n=position, first=index.lower or ONE)
            else:
                index = element(symbols, index, position, temporaries, "indices")
            if not isinstance(base, Name):
                if symbols.rank(base) == 1:
                    return pick(base, index)
                base = hold(symbols, base, name, temporaries)
            return Index(base, (*indices[:axis], index, *indices[axis + 1 :]))
        case ArrayLiteral(items) | RowLiteral(items) if (at := literal_value(position)) is not None:
            return _like(symbols, items[int(at) - 1], node)
    return Index(hold(symbols, node, name, temporaries), (position,))


def listed_positions(symbols: Symbols, node: Expr) -> list[Expr]:
    """The position of each element of a container that is written out, such as `theta[{1, 3}]`."""
    if not any(isinstance(each, ArrayLiteral | RowLiteral) for each in walk(node)) or not symbols.rank(node):
        return []
    return [integer(at + 1) for at in range(int(literal_value(shape(symbols, node)[0]) or 0))]


def element_at(symbols: Symbols, node: Expr, indices: Sequence[Expr]) -> Expr | None:
    """`node[indices]`, if it can be had without computing all of `node`."""
    temporaries: list[Declare] = []
    for index in indices:
        if symbols.rank(node):
            node = element(symbols, node, index, temporaries)
    return None if temporaries else node


def as_real(symbols: Symbols, node: Expr) -> Expr:
    """An int that is used as a real must become one, or `/` would round."""
    if symbols.type_of(node) != INT:
        return node
    return Number(node.text + ".0") if isinstance(node, Number) else Binary("*", Number("1.0"), node)


def _like(symbols: Symbols, picked: Expr, container: Expr) -> Expr:
    return picked if symbols.type_of(container).base == "int" else as_real(symbols, picked)
