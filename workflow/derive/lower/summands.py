"""An increment of the target as a weighted sum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from workflow.derive.syntax import expr, negated
from workflow.language import Binary, Expr, Unary


@dataclass(frozen=True)
class Summand:
    node: Expr
    negative: bool = False
    weight: Expr | None = None

    def of(self, node: Expr) -> Expr:
        """`node` with this summand's sign and weight."""
        weighted = node if self.weight is None else Binary("*", self.weight, node)
        return negated(weighted) if self.negative else weighted

    @property
    def value(self) -> Expr:
        return self.of(self.node)

    def times(self, factor: Expr) -> Summand:
        if isinstance(factor, Unary) and factor.op == "-":
            return replace(self, negative=not self.negative).times(factor.operand)
        return replace(self, weight=factor if self.weight is None else Binary("*", factor, self.weight))


def summands(node: Expr, wanted: Callable[[Expr], bool]) -> Iterator[Summand]:
    """The summands of a scalar. A product is opened only to reach a `wanted` part of one of its factors."""

    def holds(factor: Expr) -> bool:
        return any(wanted(each.node) for each in summands(factor, wanted))

    def flipped(part: Expr) -> Iterator[Summand]:
        return (replace(each, negative=not each.negative) for each in summands(part, wanted))

    match node:
        case Binary("+" | "-" as op, left, right):
            yield from summands(left, wanted)
            yield from summands(right, wanted) if op == "+" else flipped(right)
        case Unary("-", operand):
            yield from flipped(operand)
        case Binary("*", left, right) if holds(right):
            yield from (each.times(left) for each in summands(right, wanted))
        case Binary("*", left, right) if holds(left):
            yield from (each.times(right) for each in summands(left, wanted))
        case Binary("/", left, right) if holds(left):
            yield from (each.times(expr("1.0 / w", w=right)) for each in summands(left, wanted))
        case _:
            yield Summand(node)
