"""Solving a variate such as `log(y[n])` or `(y[n] - mu) / sigma` for one of the cells in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from workflow.derive.symbols import Symbols
from workflow.derive.syntax import call, expr, literal_value, negated, replaced
from workflow.language import Binary, Call, Expr, Index, Name, Unary

# Functions onto the whole line: the inverse at v, and the log of the slope at x.
_BIJECTIONS = {
    "log": ("exp(v)", "-log(x)"),
    "log2": ("exp2(v)", "-log(x * log(2))"),
    "log10": ("pow(10, v)", "-log(x * log(10))"),
    "log1p": ("expm1(v)", "-log1p(x)"),
    "inv": ("inv(v)", "-log(square(x))"),
    "logit": ("inv_logit(v)", "-(log(x) + log1m(x))"),
}
_DRAW = Name("@draw")


@dataclass(frozen=True)
class Solution:
    """`variate` as a one-to-one function of `cell`.

    `through` names the variables whose definitions were put in to reach the cell. `others` are the operands
    beside the way to it, of which `scales` multiply or divide. `slopes` add up to the log Jacobian.
    """

    variate: Expr
    cell: Expr
    inverse: Expr = _DRAW
    slopes: tuple[Expr, ...] = ()
    others: tuple[Expr, ...] = ()
    scales: tuple[Expr, ...] = ()
    through: tuple[Expr, ...] = ()

    @property
    def affine(self) -> bool:
        return len(self.slopes) == len(self.scales)

    def at(self, draw: Expr) -> Expr:
        """The cell's value when the variate's is `draw`."""
        return replaced(self.inverse, _DRAW, draw)

    def inside(
        self, variate: Expr, undo: Expr, other: Expr | None = None, slope: Expr | None = None
    ) -> Solution:
        return replace(
            self,
            variate=variate,
            inverse=self.at(undo),
            slopes=self.slopes + ((slope,) if slope else ()),
            others=self.others + ((other,) if other else ()),
            scales=self.scales + ((other,) if other and slope else ()),
        )


def solutions(
    symbols: Symbols, node: Expr, definition: Callable[[Expr], Expr | None] = lambda _: None
) -> Iterator[Solution]:
    """Every way to solve, from left to right. The caller must see that `others` leave the cell out."""

    def within(part: Expr) -> Iterator[Solution]:
        same_shape = symbols.rank(part) == symbols.rank(node)
        return solutions(symbols, part, definition) if same_shape else iter(())

    match node:
        case Name() | Index(Name()):
            yield Solution(node, node)
            if (value := definition(node)) is not None:
                yield from (replace(each, through=(node, *each.through)) for each in within(value))
        case Unary("-" | "'" as op, operand):
            yield from (each.inside(Unary(op, each.variate), Unary(op, _DRAW)) for each in within(operand))
        case Binary("+" | "-" as op, left, right):
            for each in within(left):
                undo = Binary("-", _DRAW, right) if op == "+" else Binary("+", right, _DRAW)
                yield each.inside(Binary(op, each.variate, right), undo, right)
            for each in within(right):
                undo = Binary("-", _DRAW, left) if op == "+" else Binary("-", left, _DRAW)
                yield each.inside(Binary(op, left, each.variate), undo, left)
        case Binary("/", left, right) if literal_value(left) == 1 and symbols.type_of(node).base == "real":
            yield from solutions(symbols, call("inv", right), definition)
        case Binary("*" | "/" as op, left, right) if symbols.type_of(node).base == "real":
            for each in within(left):
                undo = Binary("/" if op == "*" else "*", _DRAW, right)
                slope = _log_size(right) if op == "*" else negated(_log_size(right))
                yield each.inside(Binary(op, each.variate, right), undo, right, slope)
            for each in within(right) if op == "*" and symbols.rank(left) == 0 else ():
                yield each.inside(
                    Binary(op, left, each.variate), Binary("/", _DRAW, left), left, _log_size(left)
                )
        case Call(name, (operand,)) if name in _BIJECTIONS and not symbols.function(name, node.args):
            inverse, log_slope = _BIJECTIONS[name]
            for each in within(operand):
                slope = expr(log_slope, x=each.variate)
                slope = negated(call("sum", negated(slope))) if symbols.rank(node) else slope
                yield each.inside(call(name, each.variate), expr(inverse, v=_DRAW), slope=slope)


def _log_size(factor: Expr) -> Expr:
    return call("log", factor if (literal_value(factor) or 0) > 0 else call("abs", factor))


def solve(symbols: Symbols, variate: Expr, cell: Expr) -> Solution:
    """The solution for a cell that is known to have one."""
    return next(each for each in solutions(symbols, variate) if each.cell == cell)
