"""Going through a block in order, to read each increment as one expression for each row of its loops."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from workflow.derive.elements import as_real, is_single
from workflow.derive.faster.scalars import Over, Range, free_names, is_counter, is_data
from workflow.derive.faster.values import Known, Resolver, Value, cell_of, fixed_at, forget, is_literal_cell
from workflow.derive.lower.summands import summands
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    Block,
    Context,
    calls_in,
    declared_in,
    indices_of,
    loops_in,
    root_name,
    statements_in,
    total,
    written_by,
    written_in,
)
from workflow.language import (
    Assign,
    Binary,
    Break,
    Conditional,
    Continue,
    Declare,
    Expr,
    For,
    If,
    Increment,
    Name,
    Scope,
    SizedType,
    Stmt,
    Tilde,
    Unary,
    walk,
)

# Putting values into values can double an expression at each step.
MOST_NODES = 400


@dataclass(frozen=True)
class Place:
    """Where an increment stands. The loops and branches of `context` read only data, and have no bodies.

    `resolve` gives an expression in names that keep their values after those loops, if it can.
    """

    context: Context
    resolve: Callable[[Expr], Expr | None]


# Gives the code for all passes through an increment, or None to leave it alone.
Rule = Callable[[Tilde | Increment, Place], Block | None]


class Reader:
    """What a rule gives takes the increment's place, or follows the outermost loop that it stood in."""

    def __init__(self, symbols: Symbols, kept: Collection[str]) -> None:
        self.symbols, self.resolve = symbols, Resolver(symbols, kept)
        self.known: Known = {}
        self._after_loop: list[Stmt] = []

    def read(self, block: Block, rule: Rule, context: Context = ()) -> Block:
        return tuple(new for each in block for new in self._statement(each, rule, context))

    def _statement(self, statement: Stmt, rule: Rule, context: Context) -> Block:
        match statement:
            case Tilde() | Increment():
                if (code := rule(statement, Place(context, self._settled))) is None:
                    return (statement,)
                if not loops_in(context):
                    return code
                self._after_loop += code
                return ()
            case Declare(_, name, value) if value:
                self._assign(Name(name), value)
            case Assign(target, op, value) if root_name(target):
                self._assign(target, value if op == "=" else Binary(op[:-1], target, value))
            case Scope(body):
                inside = self.read(body, rule, context)
                self.known = forget(self.known, declared_in(body))
                return (replace(statement, body=inside),)
            case If(condition) if test := self._data(condition):
                return (self._branches(statement, test, rule, context),)
            case For(variable, lower, upper, body) if not any(
                isinstance(each, Break | Continue) for each in statements_in(body)
            ):
                if (first := self._data(lower, body)) and (last := self._data(upper, body)):
                    return self._loop(statement, Range(variable, first, last), rule, context)
                self.known = forget(self.known, written_in(body))
            case _:
                self.known = forget(self.known, written_in((statement,)))
        return (statement,)

    def _settled(self, node: Expr) -> Expr | None:
        node = self.resolve(node, self.known)
        return node if free_names(node).isdisjoint(self.resolve.changing) else None

    def _data(self, node: Expr, body: Block = ()) -> Expr | None:
        """Stan works out the upper bound of a loop anew after each pass through its `body`."""
        node = self.resolve(node, forget(self.known, written_in(body)))
        return node if is_data(self.symbols, node) and not _has_over(node) else None

    def _assign(self, target: Expr, value: Expr) -> None:
        symbols, name, before = self.symbols, root_name(target), self.known
        assert name
        found = self._value(name, indices_of(target), value) if _is_plain(target) else None
        self.known = forget(before, {name})
        if is_literal_cell(target):
            others = {key: each for key, each in before.items() if is_literal_cell(key) and key != target}
            self.known |= {key: each for key, each in others.items() if name not in each.reads}
        if found and name not in found.reads and sum(1 for _ in walk(found.item)) <= MOST_NODES:
            is_cell = is_literal_cell(target) and not symbols.rank(target)
            self.known[target if is_cell else Name(name)] = found

    def _value(self, name: str, indices: tuple[Expr, ...], value: Expr) -> Value | None:
        symbols, type = self.symbols, self.symbols.types[name]
        # The user's function may reject, so it must go on being called where it is.
        if any(symbols.function(each.name, each.args) for each in calls_in(value)):
            return None
        if type.base not in ("int", "real", "vector", "row_vector", "matrix") or name in symbols.resized:
            return None
        if not all(is_single(symbols, each) for each in indices):
            return None
        free = [symbols.counter() for _ in range(type.rank - len(indices))]
        if not (item := cell_of(symbols, value, [Name(each) for each in free])):
            return None
        changing, self.resolve.changing = self.resolve.changing, {*self.resolve.changing, name}
        *at, item = (self.resolve(each, self.known) for each in (*indices, item))
        self.resolve.changing = changing
        item = item if type.base == "int" else as_real(symbols, item)
        return Value((*at, *map(Name, free)), item, frozenset(free))

    def _branches(self, statement: If, test: Expr, rule: Rule, context: Context) -> If:
        before = self.known
        then = self.read(statement.then, rule, (*context, If(test, ())))
        first, self.known = forget(self.known, declared_in(then)), before
        otherwise = self.read(statement.otherwise, rule, (*context, If(Unary("!", test), ())))
        second = forget(self.known, declared_in(otherwise))
        self.known = {
            key: a if a == b else replace(a, item=Conditional(test, a.item, b.item))
            for key, a in first.items()
            if (b := second.get(key)) and (a.indices, a.free) == (b.indices, b.free)
        }
        return replace(statement, then=then, otherwise=otherwise)

    def _loop(self, loop: For, range: Range, rule: Rule, context: Context) -> Block:
        symbols, before, outside = self.symbols, self.known, self.resolve.changing
        inner = {each for each in declared_in(loop.body) if not is_counter(symbols, each)}
        written = {each for each in written_in(loop.body) if not is_counter(symbols, each)} | inner
        self.known = forget(before, written)
        # For each variable that may be a running sum, what stands for its value at the start of a pass.
        so_far: dict[str, tuple[Name, Value]] = {}
        filled: dict[str, int] = {}
        for name in sorted(written - inner):
            old = before.get(Name(name))
            old = old if old and old.reads.isdisjoint(written) else None
            if (axis := _filled_axis(loop, name)) is not None:
                filled[name] = axis
                if old and (cells := fixed_at(old, axis, loop.variable)):
                    self.known[Name(name)] = cells
            elif old and not old.free and symbols.types[name].base != "int":
                so_far[name] = (Name(symbols.local(name, SizedType("real")).name), old)
                self.known[Name(name)] = replace(old, item=so_far[name][0])
        unsettled = written | {start.name for start, _ in so_far.values()}

        self.resolve.changing = {*outside, *unsettled}
        body = self.read(loop.body, rule, (*context, For(loop.variable, range.lower, range.upper, ())))
        self.resolve.changing = outside

        last, self.known = self.known, forget(before, written)
        for name, axis in filled.items():
            size = self._data(symbols.sized[name].shape[axis])
            value = last.get(Name(name))
            if value and (range.lower, range.upper) == (ONE, size) and value.reads.isdisjoint(unsettled):
                self.known[Name(name)] = replace(value, free=value.free | {loop.variable})
        for name, (start, old) in so_far.items():
            value = last.get(Name(name))
            step = _step(value.item, start) if value and value.indices == old.indices else None
            if step and free_names(step).isdisjoint(unsettled) and _writes_one_cell(loop, name):
                self.known[Name(name)] = replace(old, item=Binary("+", old.item, Over.of("sum", step, range)))
        if loops_in(context):
            return (replace(loop, body=body),)
        after, self._after_loop = self._after_loop, []
        return (replace(loop, body=body), *after)


def _has_over(node: Expr) -> bool:
    return any(isinstance(each, Over) for each in walk(node))


def _is_plain(target: Expr) -> bool:
    return isinstance(getattr(target, "base", target), Name) and not hasattr(target, "position")


def _targets(loop: For, name: str) -> list[Expr]:
    writes = (each for each in statements_in(loop.body) if name in written_by(each))
    return [each.target for each in writes if isinstance(each, Assign)]


def _filled_axis(loop: For, name: str) -> int | None:
    """The axis on which each pass writes only at the loop's counter, and so spares the others' cells."""
    axes = [
        {axis for axis, index in enumerate(indices_of(target)) if index == Name(loop.variable)}
        for target in _targets(loop, name)
    ]
    return min(axes[0]) if len(axes[0]) == 1 and all(each == axes[0] for each in axes) else None


def _writes_one_cell(loop: For, name: str) -> bool:
    return len(set(_targets(loop, name))) == 1


def _step(item: Expr, start: Name) -> Expr | None:
    """What a pass adds to the value that it started with, if that is all that it does."""
    parts = [each.value for each in summands(item, lambda _: False)]
    return total(each for each in parts if each != start) if parts.count(start) == 1 else None
