"""The rows of a likelihood, and the transformed data that hold their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from workflow.derive.faster.scalars import Column, Over, free_names
from workflow.derive.symbols import TRANSFORMED_DATA, Symbols
from workflow.derive.syntax import (
    ONE,
    ZERO,
    Block,
    Context,
    arithmetic,
    call,
    cell,
    code,
    expr,
    total,
)
from workflow.language import (
    INT,
    Assign,
    Binary,
    Conditional,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    Number,
    SizedType,
    Stmt,
    map_children,
    substitute,
)

# Stands for the switch, which gets its name when the private program is rendered.
SWITCH = "switch@0"


class Preparation:
    """Transformed data. With the switch off, only its declarations run, and its tables have no rows."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.code: list[Stmt] = []

    def switched(self) -> Block:
        found: list[Stmt] = []
        for declares, group in groupby(self.code, lambda each: isinstance(each, Declare)):
            statements = tuple(group)
            found += statements if declares else [If(Name(SWITCH), statements)]
        return tuple(found)

    def declare(self, name: str, type: SizedType, value: Expr | None = None) -> Name:
        declaration = self.symbols.local(name, type, ZERO if type.unsized == INT else None)
        self.symbols.blocks[declaration.name] = TRANSFORMED_DATA
        self.code += [declaration, *([Assign(Name(declaration.name), "=", value)] if value else [])]
        return Name(declaration.name)

    def integer(self, name: str, value: Expr | None = None) -> Name:
        return self.declare(name, SizedType("int"), value)

    def integers(self, name: str, size: Expr) -> Name:
        return self.declare(name, SizedType("int", dims=(size,)))

    def rows_of(self, context: Context) -> Table:
        """One row for each pass through these loops and branches."""
        table = Table(self, self.integer("rows"))
        self.code += _inside(context, Assign(table.count, "+=", ONE))
        loops = [each for each in context if isinstance(each, For)]
        if len(loops) == 1 and context[-1] is loops[0] and not free_names(loops[0].lower):
            return table.having({loops[0].variable: arithmetic("i + a - 1", i=table.row, a=loops[0].lower)})
        at = self.integer("at")
        noted = {each.variable: self.integers(each.variable, table.count) for each in loops}
        notes = (Assign(Index(values, (at,)), "=", Name(counter)) for counter, values in noted.items())
        self.code += _inside(context, Assign(at, "+=", ONE), *notes)
        return table.having({counter: table.at(values) for counter, values in noted.items()})


def _inside(context: Context, *body: Stmt) -> Block:
    for each in reversed(context):
        assert isinstance(each, If | For)
        body = (replace(each, then=body) if isinstance(each, If) else replace(each, body=body),)
    return body


def spelled(symbols: Symbols, node: Expr, before: list[Stmt]) -> Expr:
    """A scalar in plain Stan. The loops that its sums need are added to `before`."""
    if isinstance(node, Over):
        start = ZERO if node.name == "sum" else call("negative_infinity")
        before.append(result := symbols.local("total", SizedType("real"), start))
        held, body = Name(result.name), list[Stmt]()
        item = spelled(symbols, node.item, body)
        body.append(
            Assign(held, "=", Binary("+", held, item) if node.name == "sum" else call(node.name, held, item))
        )
        before.append(For(node.range.counter, node.range.lower, node.range.upper, tuple(body)))
        return held
    if isinstance(node, Conditional):
        arms: tuple[list[Stmt], list[Stmt]] = ([], [])
        test = spelled(symbols, node.condition, before)
        then, otherwise = spelled(symbols, node.then, arms[0]), spelled(symbols, node.otherwise, arms[1])
        if not any(arms):
            return Conditional(test, then, otherwise)
        held = Name((result := symbols.local("chosen", SizedType("real"))).name)
        before += [
            result,
            If(test, (*arms[0], Assign(held, "=", then)), (*arms[1], Assign(held, "=", otherwise))),
        ]
        return held
    return map_children(node, lambda each: spelled(symbols, each, before))  # type: ignore[arg-type]


class Table:
    """`count` rows, which `row` counts. `counters` gives each loop's counter in terms of `row`."""

    def __init__(self, preparation: Preparation, count: Name) -> None:
        self.preparation, self.symbols, self.count = preparation, preparation.symbols, count
        self.row = Name(self.symbols.counter("i"))
        self.counters: dict[str, Expr] = {}
        self._made: dict[object, Name] = {}

    def having(self, counters: Mapping[str, Expr]) -> Table:
        self.counters |= counters
        return self

    @property
    def names(self) -> set[str]:
        return {*self.counters, self.row.name}

    def varies(self, node: Expr) -> bool:
        return not free_names(node).isdisjoint(self.names)

    def at(self, values: Expr) -> Expr:
        return Index(values, (self.row,))

    def each_row(self, body: Sequence[Stmt]) -> Stmt:
        return For(self.row.name, ONE, self.count, substitute(body, self.counters))

    def integers(self, value: Expr) -> Name:
        return self.filled(value, SizedType("int", dims=(self.count,)))

    def reals(self, value: Expr) -> Name:
        return self.filled(value, SizedType("vector", (self.count,)))

    def column(self, value: Expr) -> Name:
        return self.integers(value) if self.symbols.type_of(value) == INT else self.reals(value)

    def filled(self, value: Expr, type: SizedType) -> Name:
        if (value, type) not in self._made:
            name = self._made[value, type] = self.preparation.declare("column", type)
            self.preparation.code.append(self.each_row(self.assignment(self.at(name), value)))
        return self._made[value, type]

    def assignment(self, target: Expr, value: Expr, op: str = "=") -> Block:
        before: list[Stmt] = []
        value = spelled(self.symbols, value, before)
        return (*before, Assign(target, op, value))

    def side_by_side(self, columns: Sequence[Column], *, as_matrix: bool) -> Name:
        """A matrix of these columns, or an array whose rows they are."""
        key = (tuple(columns), as_matrix)
        if key not in self._made:
            size = self.if_any(width(columns))
            type = (
                SizedType("matrix", (self.count, size))
                if as_matrix
                else SizedType("real", dims=(size, self.count))
            )
            name = self._made[key] = self.preparation.declare("columns", type)
            body: list[Stmt] = []
            for column, position in zip(columns, positions(columns), strict=True):
                indices = (self.row, position) if as_matrix else (position, self.row)
                body += over(column, self.assignment(cell(name.name, indices), column.value))
            self.preparation.code.append(self.each_row(body))
        return self._made[key]

    def if_any(self, size: Expr) -> Expr:
        return size if not free_names(size) else expr("rows > 0 ? size : 0", rows=self.count, size=size)

    def total(self, value: Expr) -> Name:
        result = self.preparation.declare("total", SizedType("real"), ZERO)
        self.preparation.code.append(self.each_row(self.assignment(result, value, "+=")))
        return result

    def subset(self, chosen: Table, picks: Name) -> Table:
        """`chosen`, as those of this table's rows that `picks` numbers."""
        row = {self.row.name: chosen.at(picks)}
        return chosen.having({name: substitute(each, row) for name, each in self.counters.items()} | row)

    def grouped(self, keys: Sequence[Column]) -> Groups:
        preparation = self.preparation
        found = call("rep_array", ONE, self.count)
        if keys:
            found = call("numbered_groups_", self.side_by_side(keys, as_matrix=False), self.count)
        numbers = preparation.declare("group", SizedType("int", dims=(self.count,)), found)
        count = preparation.integer("groups")
        preparation.code.append(self.each_row(code("if (g > G) G = g;", g=self.at(numbers), G=count)))
        return Groups(self, numbers, count)


class Groups:
    """`numbers` gives the group of each of the table's rows."""

    def __init__(self, table: Table, numbers: Name, count: Name) -> None:
        self.table, self.numbers, self.count = table, numbers, count

    def sums(self, value: Expr) -> Name:
        table, kind = self.table, "int" if self.table.symbols.type_of(value) == INT else "real"
        start = call("rep_array", ZERO if kind == "int" else Number("0.0"), self.count)
        sums = table.preparation.declare("sums", SizedType(kind, dims=(self.count,)), start)
        cell = Index(sums, (table.at(self.numbers),))
        table.preparation.code.append(table.each_row(table.assignment(cell, value, "+=")))
        return sums

    def one_of_each(self) -> Table:
        table = self.table
        picks = table.preparation.integers("picks", self.count)
        note = Assign(Index(picks, (table.at(self.numbers),)), "=", table.row)
        table.preparation.code.append(table.each_row((note,)))
        return table.subset(Table(table.preparation, self.count), picks)

    def triangles(self, columns: Sequence[Column]) -> tuple[Table, Name]:
        """The rows that `qr_triangles_` makes of these columns, and what it gives."""
        table, preparation = self.table, self.table.preparation
        sizes, given = self.sums(ONE), table.side_by_side(columns, as_matrix=False)
        slopes = preparation.integer("slopes", table.if_any(width(columns[:-1])))
        groups, kept = Table(preparation, self.count), Table(preparation, preparation.integer("rows"))
        counting = code("M += n < K ? n : K;", M=kept.count, n=groups.at(sizes), K=slopes)
        preparation.code.append(groups.each_row(counting))
        last = expr("K + 4", K=slopes)
        result = preparation.declare("triangles", SizedType("real", dims=(last, kept.count)))
        found = call("qr_triangles_", given, self.numbers, sizes, kept.count)
        preparation.code += code("if (N > 0) R = found;", N=table.count, R=result, found=found)
        return table.subset(kept, kept.integers(call("to_int", Index(result, (last, kept.row))))), result


def _steps(column: Column) -> Expr:
    if not column.range:
        return ONE
    steps = arithmetic("b - a + 1", a=column.range.lower, b=column.range.upper)
    return expr("steps > 0 ? steps : 0", steps=steps)


def width(columns: Sequence[Column]) -> Expr:
    return arithmetic("a", a=total(map(_steps, columns)))


def positions(columns: Sequence[Column]) -> list[Expr]:
    """Where each stands among them all, in terms of the counter of its range."""
    found = []
    for at, column in enumerate(columns):
        k, first = (Name(column.range.counter), column.range.lower) if column.range else (ONE, ONE)
        found.append(arithmetic("before + k - first + 1", before=width(columns[:at]), k=k, first=first))
    return found


def over(column: Column, body: Block) -> Block:
    return (
        (For(column.range.counter, column.range.lower, column.range.upper, body),) if column.range else body
    )
