"""Expressions for one row of a likelihood: what they depend on, and how they are linear in the data."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from workflow.derive.elements import as_real
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, negated, total
from workflow.language import Binary, Call, Expr, Name, Node, Unary, children


@dataclass(frozen=True)
class Range:
    counter: str
    lower: Expr
    upper: Expr


@dataclass(frozen=True)
class Over(Call):
    """`sum` or `log_sum_exp` of an item over a counter. As a call, it is typed and visited like any other."""

    @classmethod
    def of(cls, name: str, item: Expr, range: Range) -> Over:
        return cls(name, (item, Name(range.counter), range.lower, range.upper))

    @property
    def item(self) -> Expr:
        return self.args[0]

    @property
    def range(self) -> Range:
        _, counter, lower, upper = self.args
        assert isinstance(counter, Name)
        return Range(counter.name, lower, upper)


def free_names(node: Node) -> set[str]:
    if isinstance(node, Name):
        return {node.name}
    names = {name for child in children(node) for name in free_names(child)}
    return names - {node.range.counter} if isinstance(node, Over) else names


def is_counter(symbols: Symbols, name: str) -> bool:
    return name in symbols.types and name not in symbols.sized


def is_data(symbols: Symbols, node: Node) -> bool:
    """Counters are data, since no loop is entered whose bounds are not."""
    return all(symbols.is_data(name) or is_counter(symbols, name) for name in free_names(node))


@dataclass(frozen=True)
class Column:
    """A number for each row, from the data alone; with a `range`, one for each step of that."""

    value: Expr
    range: Range | None = None


def columns_in(
    symbols: Symbols, node: Node, rows: Collection[str], ranges: Sequence[Range] = ()
) -> Iterator[Column]:
    """All that tells one row's value of `node` from another's. `rows` are the counters of the rows."""
    names = free_names(node)
    if names.isdisjoint(rows):
        return
    if isinstance(node, Expr) and is_data(symbols, node) and symbols.rank(node) == 0:
        inside = [each for each in ranges if each.counter in names]
        if not inside or (len(inside) == 1 and is_fixed(symbols, inside[0])):
            yield Column(node, *inside)
            return
    if isinstance(node, Over):
        ranges = (*ranges, node.range)
    for child in children(node):
        yield from columns_in(symbols, child, rows, ranges)


def is_fixed(symbols: Symbols, range: Range) -> bool:
    return all(map(symbols.is_data, free_names(range.lower) | free_names(range.upper)))


def rows_can_repeat(columns: Collection[Column], rows: Collection[str]) -> bool:
    """They cannot where each counter is itself a column, as with a parameter for each row."""
    return not all(Column(Name(counter)) in columns for counter in rows)


def times(left: Expr, right: Expr) -> Expr:
    return right if left == ONE else left if right == ONE else Binary("*", left, right)


@dataclass(frozen=True)
class Product:
    """A column of data times a factor that holds the parameters, summed over the column's range."""

    column: Column
    factor: Expr

    @property
    def value(self) -> Expr:
        return self.of(self.column.value)

    def of(self, cell: Expr) -> Expr:
        """With another column in the place of its own."""
        item = times(cell, self.factor)
        return Over.of("sum", item, self.column.range) if self.column.range else item


UNIT = Column(ONE)


def linear_form(symbols: Symbols, node: Expr, rows: Collection[str]) -> list[Product]:
    """A scalar as a sum with one product for each column. What is not linear is a factor of the column 1."""
    factors: dict[Column, list[Expr]] = {}
    for each in _products(symbols, node, rows):
        factors.setdefault(each.column, []).append(each.factor)
    return [Product(column, total(found)) for column, found in factors.items()]


def _products(symbols: Symbols, node: Expr, rows: Collection[str]) -> list[Product]:
    def form(part: Expr) -> list[Product]:
        return linear_form(symbols, part, rows)

    def negative(part: Expr) -> list[Product]:
        return [replace(each, factor=negated(each.factor)) for each in form(part)]

    whole = [Product(UNIT, as_real(symbols, node))]
    if free_names(node).isdisjoint(rows):
        return whole
    if is_data(symbols, node):
        return [Product(Column(as_real(symbols, node)), ONE)]
    match node:
        case Unary("+" | "-" as op, operand):
            return form(operand) if op == "+" else negative(operand)
        case Binary("+" | "-" as op, left, right):
            return form(left) + (form(right) if op == "+" else negative(right))
        case Binary("*", left, right):
            # A product of two sums stays whole: opened, its terms could cancel and lose their digits.
            one, many = sorted((form(left), form(right)), key=len)
            if len(one) == 1 and not (one[0].column.range and any(each.column.range for each in many)):
                return [_multiplied(each, one[0]) for each in many]
        case Binary("/", left, right) if len(below := form(right)) == 1 and not below[0].column.range:
            inverse = Product(Column(_inverse(below[0].column.value)), _inverse(below[0].factor))
            return [_multiplied(each, inverse) for each in form(left)]
        case Over("sum") if is_fixed(symbols, node.range):
            inner = form(node.item)
            if not any(each.column.range for each in inner):
                return [_summed(each, node.range) for each in inner]
    return whole


def _summed(product: Product, range: Range) -> Product:
    if product.column == UNIT:
        return Product(UNIT, Over.of("sum", product.factor, range))
    return replace(product, column=Column(product.column.value, range))


def _multiplied(left: Product, right: Product) -> Product:
    column = Column(times(left.column.value, right.column.value), left.column.range or right.column.range)
    return Product(column, times(left.factor, right.factor))


def _inverse(node: Expr) -> Expr:
    return ONE if node == ONE else Call("inv", (node,))
