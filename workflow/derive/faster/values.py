"""What is known of the locals at one point of a block, so that an expression can be written without them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from workflow.derive.elements import as_real, element, is_single, shape
from workflow.derive.faster.scalars import (
    Over,
    Range,
    columns_in,
    free_names,
    is_counter,
    is_data,
    rows_can_repeat,
)
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, call, expr, integer, literal_value, root_name
from workflow.language import (
    Binary,
    Call,
    Declare,
    Expr,
    Index,
    Name,
    Number,
    Type,
    map_children,
    substitute,
)

# A sum over this many elements, or fewer, is written out.
FEW = 6


@dataclass(frozen=True)
class Value:
    """The cell at `indices` holds `item`, for every value of the counters that are `free`."""

    indices: tuple[Expr, ...]
    item: Expr
    free: frozenset[str] = frozenset()

    @property
    def reads(self) -> set[str]:
        return {name for each in (self.item, *self.indices) for name in free_names(each)} - self.free

    def at(self, indices: Sequence[Expr]) -> Expr | None:
        if len(indices) != len(self.indices):
            return None
        given = {}
        for own, index in zip(self.indices, indices, strict=True):
            if isinstance(own, Name) and own.name in self.free:
                given[own.name] = index
            elif own != index:
                return None
        return substitute(self.item, given)


# By variable, or by cell where its indices are literals.
Known = dict[Expr, Value]


def forget(known: Known, names: Collection[str]) -> Known:
    """Without these variables, and without all that reads them."""
    return {
        key: value
        for key, value in known.items()
        if root_name(key) not in names and value.reads.isdisjoint(names)
    }


def is_literal_cell(node: Expr) -> bool:
    return isinstance(node, Index) and all(isinstance(each, Number) for each in node.indices)


def cell_of(symbols: Symbols, node: Expr, indices: Sequence[Expr]) -> Expr | None:
    """As `element_at`, but it also sees into the product of a matrix and a vector."""
    for index in indices:
        if not symbols.rank(node):
            break
        held: list[Declare] = []
        node = element(symbols, node, index, held)
        for each in reversed(held):
            assert each.value
            if not each.type.shape:
                node = substitute(node, {each.name: each.value})
            elif product := _row_times_vector(symbols, each.value, index):
                node = _with_cell(node, Index(Name(each.name), (index,)), product)
            if each.name in free_names(node):
                return None
    return node


def _with_cell(node: Expr, cell: Expr, value: Expr) -> Expr:
    return value if node == cell else map_children(node, lambda each: _with_cell(each, cell, value))  # type: ignore[arg-type]


def _row_times_vector(symbols: Symbols, node: Expr, row: Expr) -> Expr | None:
    match node:
        case Binary("*", left, right) if symbols.type_of(right) == Type("vector") and symbols.rank(left) == 2:
            over = Range(symbols.counter("k"), ONE, shape(symbols, left)[1])
            k = Name(over.counter)
            if (a := cell_of(symbols, left, (row, k))) and (b := cell_of(symbols, right, (k,))):
                return Over.of("sum", Binary("*", a, b), over)
    return None


@dataclass
class Resolver:
    """`changing` are the variables that the loop at hand sets, which must be put in wherever they are read.

    Of the others, those that are `kept` never are. `inlined` gathers all that have been.
    """

    symbols: Symbols
    kept: Collection[str]
    changing: Collection[str] = ()
    inlined: set[str] = field(default_factory=set)

    def __call__(self, node: Expr, known: Known) -> Expr:
        if isinstance(node, Name) and node in known and not known[node].indices:
            return self._read(node.name, known[node], ()) or node
        if not isinstance(node, Over) and (reduced := self._reduction(node)):
            return self(reduced, known)
        node = map_children(node, lambda each: self(each, known))  # type: ignore[arg-type]
        match node:
            case Index(Name(name) as base, indices) if value := known.get(node) or known.get(base):
                if all(is_single(self.symbols, each) for each in indices):
                    return self._read(name, value, indices) or node
        return node

    def _read(self, name: str, value: Value, indices: Sequence[Expr]) -> Expr | None:
        if name not in self.changing and not is_data(self.symbols, value.item):
            # A vector of group effects is cheaper to look up than to work out again for each row.
            looked_up = any(not is_counter(self.symbols, each) for i in indices for each in free_names(i))
            columns = list(columns_in(self.symbols, value.item, value.free))
            if name in self.kept or looked_up or not rows_can_repeat(columns, value.free):
                return None
        if found := value.at(indices):
            self.inlined.add(name)
        return found

    def _reduction(self, node: Expr) -> Expr | None:
        """A sum, inner product or log-sum-exp of vectors, in terms of their elements."""
        symbols = self.symbols
        match node:
            case Call("sum" | "log_sum_exp" as name, (values,)):
                template, vectors = "a", [values]
            case Call("dot_product", (left, right)) | Binary("*", left, right) if not symbols.rank(node):
                name, template, vectors = "sum", "a * b", [left, right]
            case Call("log_mix", (Name(weights) as left, right)) if symbols.sized[weights].kind == "simplex":
                name, template, vectors = "log_sum_exp", "log(a) + b", [left, right]
            case _:
                return None
        if any(symbols.rank(each) != 1 for each in vectors) or is_data(symbols, node):
            return None
        names = free_names(node)
        if names.isdisjoint(self.changing) and not any(is_counter(symbols, each) for each in names):
            return None

        def item(position: Expr) -> Expr | None:
            cells = [cell_of(symbols, each, (position,)) for each in vectors]
            found = [as_real(symbols, each) for each in cells if each]
            return expr(template, **dict(zip("ab", found, strict=False))) if all(cells) else None

        size = shape(symbols, vectors[0])[0]
        if 0 < (count := int(literal_value(size) or 0)) <= FEW:
            items = [each for at in range(count) if (each := item(integer(at + 1)))]
            if len(items) < count:
                return None
            return reduce(lambda a, b: Binary("+", a, b) if name == "sum" else call(name, a, b), items)
        over = Range(symbols.counter("k"), ONE, size)
        found = item(Name(over.counter))
        return Over.of(name, found, over) if found and is_data(symbols, size) else None


def fixed_at(value: Value, axis: int, counter: str) -> Value | None:
    """What is known of the cells that have `counter` on this axis."""
    own = value.indices[axis]
    if not (isinstance(own, Name) and own.name in value.free):
        return None
    *indices, item = substitute((*value.indices, value.item), {own.name: Name(counter)})
    return replace(value, indices=tuple(indices), item=item, free=value.free - {own.name})
