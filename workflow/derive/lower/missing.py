"""A vector that is part data and part parameters: each density goes to the cell that was copied in."""

from dataclasses import replace

from workflow.derive.elements import element_at, shape
from workflow.derive.flow import Flow
from workflow.derive.symbols import Symbols, filled
from workflow.derive.syntax import (
    ONE,
    ZERO,
    Block,
    Context,
    arithmetic,
    cell,
    expr,
    indices_of,
    integer,
    replaced,
    root_name,
    statements_in,
    stem,
    transform,
)
from workflow.derive.terms import Density
from workflow.language import (
    Assign,
    Call,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    SizedType,
    Slice,
    Stmt,
    names_in,
    walk,
)

# One element's way: where it goes, where it comes from, and the loop round it, if any.
_Copy = tuple[Expr, Expr, tuple[str, Expr] | None]


def separate_missing(symbols: Symbols, body: Block, flow: Flow) -> Block:
    variates = (each.variate for each in statements_in(body) if isinstance(each, Density))
    copies = {name: _copies(symbols, flow, name) for name in sorted(names_in(variates))}
    plans = {name: found for name, found in copies.items() if found}
    if not plans:
        return body
    trackers = {name: _Tracker(symbols, name, found) for name, found in plans.items()}

    def change(statement: Stmt, _: Context) -> Block | None:
        for name, tracker in trackers.items():
            if isinstance(statement, Density):
                cells = [e for e in walk(statement.variate) if isinstance(e, Index) and root_name(e) == name]
                if len(cells) == 1 and symbols.rank(cells[0]) == 0:
                    return tracker.branches(statement, cells[0])
            elif (isinstance(statement, Declare) and statement.name == name) or id(statement) in plans[name]:
                declared = tracker.declarations if isinstance(statement, Declare) else ()
                return (statement, *declared, *tracker.record(plans[name].get(id(statement), [])))
        return None

    return transform(body, change)


def _copies(symbols: Symbols, flow: Flow, name: str) -> dict[int, list[_Copy]] | None:
    """The copies that each write makes, if the variable is filled by nothing else and from both kinds."""
    if symbols.types[name].rank != 1 or not flow.writes.get(name):
        return None
    found = {}
    for write, _ in flow.writes[name]:
        if not isinstance(write, Assign | Declare) or write.value is None or getattr(write, "op", "=") != "=":
            return None
        target = write.target if isinstance(write, Assign) else Name(name)
        copies = _elementwise(symbols, target, write.value)
        if copies is None:
            return None
        found[id(write)] = copies
    sources = {root_name(source) for copies in found.values() for _, source, _ in copies}
    data, parameters = set(filter(symbols.is_data, sources)), sources & symbols.parameters
    return found if data and parameters and sources == data | parameters else None


def _elementwise(symbols: Symbols, target: Expr, value: Expr) -> list[_Copy] | None:
    if isinstance(value, Call) and value.name in ("append_row", "append_col", "append_array"):
        copies: list[_Copy] = []
        first: Expr = ONE
        for part in value.args:
            size = (*shape(symbols, part), ONE)[0]
            place = Slice(first, arithmetic("first + size - 1", first=first, size=size))
            inner = _elementwise(symbols, Index(target, (place if symbols.rank(part) else first,)), part)
            if inner is None or not isinstance(target, Name):
                return None
            copies, first = copies + inner, arithmetic("first + size", first=first, size=size)
        return copies
    if symbols.rank(target) == 0:
        return [(target, value, None)]
    counter = symbols.counter()
    to, source = (element_at(symbols, each, [Name(counter)]) for each in (target, value))
    return [(to, source, (counter, shape(symbols, value)[0]))] if to and source else None


class _Tracker:
    """Arrays that say, for each element, which variable it was copied from and from which cell of it."""

    def __init__(self, symbols: Symbols, name: str, copies: dict[int, list[_Copy]]) -> None:
        sources = (source for each in copies.values() for _, source, _ in each)
        self.ranks = {root_name(each) or "": len(indices_of(each)) for each in sources}
        sizes = shape(symbols, Name(name))
        self.declarations = tuple(
            symbols.local(f"{stem(name)}_{part}", SizedType("int", dims=sizes), filled(ZERO, sizes))
            for part in ["source"] + ["index"] * max(self.ranks.values())
        )

    def record(self, copies: list[_Copy]) -> Block:
        result: list[Stmt] = []
        for target, source, loop in copies:
            values = (integer(list(self.ranks).index(root_name(source) or "") + 1), *indices_of(source))
            notes = tuple(
                Assign(cell(array.name, indices_of(target)), "=", value)
                for array, value in zip(self.declarations, values, strict=False)
            )
            result += [For(loop[0], ONE, loop[1], notes)] if loop else notes
        return tuple(result)

    def branches(self, density: Density, mixed: Index) -> Block:
        which, *indices = (cell(each.name, mixed.indices) for each in self.declarations)
        result: Block = ()
        for number, (source, rank) in reversed(list(enumerate(self.ranks.items(), start=1))):
            term = replace(density, variate=replaced(density.variate, mixed, cell(source, indices[:rank])))
            condition = expr("which == number", which=which, number=integer(number))
            result = (If(condition, (term,), result, span=density.span),) if result else (term,)
        return result
