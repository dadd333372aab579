"""The expression that a cell of a variable holds at some statement, where the text leaves no doubt."""

from functools import cache

from workflow.derive.coverage import Cover, coverage, uses_in
from workflow.derive.elements import as_real, element_at, is_single, shape
from workflow.derive.flow import Flow
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    Block,
    Context,
    arithmetic,
    bodies,
    calls_in,
    difference,
    indices_of,
    integer,
    loops_in,
    root_name,
    situated,
    written_by,
)
from workflow.language import (
    Assign,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    Slice,
    Stmt,
    While,
    names_in,
    substitute,
)


class Definitions:
    def __init__(self, symbols: Symbols, body: Block, flow: Flow) -> None:
        self.symbols, self.body, self.flow = symbols, body, flow
        self._places = {id(each): (at, context) for at, (each, context) in enumerate(situated(body))}
        self._scopes = {each.name: context for each, context in situated(body) if isinstance(each, Declare)}
        self.written_once = cache(self._written_once)

    def position(self, statement: Stmt) -> int:
        return self._places[id(statement)][0]

    def context(self, statement: Stmt) -> Context:
        return self._places[id(statement)][1]

    def value(self, cell: Expr, use: Stmt) -> Expr | None:
        """What `cell` holds when the statement `use` runs."""
        name, indices = root_name(cell), indices_of(cell)
        plain = isinstance(cell, Name) or (isinstance(cell, Index) and isinstance(cell.base, Name))
        if name is None or not plain or not all(is_single(self.symbols, each) for each in indices):
            return None
        writes = [each for each, _ in self.flow.writes.get(name, ()) if not _misses(each, indices)]
        writes = [latest] if (latest := self._latest(writes, use)) else writes
        if not writes or any(self.position(each) > self.position(use) for each in writes):
            return None
        if len(writes) > 1 and self._fills(writes[-1], name, use):
            writes = writes[-1:]
        values = [self._written(each, indices, use, alone=len(writes) == 1) for each in writes]
        # The first element is often set apart from the loop. It agrees if it is the loop's formula there.
        general = next((value for value in reversed(values) if value is not None), None)
        if general is None:
            return None
        for write, value in zip(writes, values, strict=True):
            if value != general and not self._is_instance(write, general, indices):
                return None
        return general if self.symbols.types[name].base == "int" else as_real(self.symbols, general)

    def _latest(self, writes: list[Stmt], use: Stmt) -> Stmt | None:
        """A write to the whole variable that always runs before `use`, with no other in between."""
        write = next((each for each in reversed(writes) if self.position(each) < self.position(use)), None)
        if write is None or _cell(write) or self._own_context(write, use):
            return None
        loops = {id(each) for each in loops_in(self._own_context(use, write))}
        if any(loops & set(map(id, self.context(each))) for each in writes):
            return None
        around = self.context(write)
        way = (*self.context(use), use)[len(around)]
        blocks = bodies(around[-1]) if around else (self.body,)
        return write if any({id(write), id(way)} <= set(map(id, block)) for block in blocks) else None

    def _written(self, write: Stmt, indices: tuple[Expr, ...], use: Stmt, alone: bool) -> Expr | None:
        if not isinstance(write, Assign | Declare) or write.value is None or getattr(write, "op", "=") != "=":
            return None
        own = self._own_context(write, use)
        if len(written_by(write)) > 1 or any(isinstance(each, If | While) for each in own):
            return None
        counters = {each.variable for each in own if isinstance(each, For)}
        written = _cell(write)
        if len(written) > len(indices) or any(each.name.endswith("_rng") for each in calls_in(write.value)):
            return None
        bound: dict[str, Expr] = {}
        inside = []
        for theirs, ours in zip(written, indices, strict=False):
            offsets = {each: difference(theirs, Name(each)) for each in counters - set(bound)}
            counter = next((each for each, offset in offsets.items() if offset is not None), None)
            if theirs == Slice():
                inside.append(ours)
            elif counter:
                bound[counter] = arithmetic("i - offset", i=ours, offset=integer(offsets[counter] or 0))
            elif not is_single(self.symbols, theirs) or names_in(theirs) & counters:
                return None
            elif theirs != ours and not alone:
                # With no other write, any other cell would be undefined.
                return None
        read = names_in(write.value) - set(bound)
        if read & counters or not all(self._unchanged(each, write, use) for each in read):
            return None
        return element_at(self.symbols, substitute(write.value, bound), [*inside, *indices[len(written) :]])

    def _is_instance(self, write: Stmt, general: Expr, indices: tuple[Expr, ...]) -> bool:
        if not isinstance(write, Assign) or write.op != "=" or len(_cell(write)) != len(indices):
            return False
        at = {
            ours.name: theirs
            for ours, theirs in zip(indices, _cell(write), strict=True)
            if isinstance(ours, Name)
        }
        return substitute(general, at) == write.value and all(
            map(self._never_overwritten, names_in(write.value))
        )

    def _own_context(self, statement: Stmt, other: Stmt) -> Context:
        """What encloses `statement` but not `other`."""
        shared = set(map(id, self.context(other)))
        return tuple(each for each in self.context(statement) if id(each) not in shared)

    def _unchanged(self, name: str, write: Stmt, use: Stmt) -> bool:
        """Whether a variable that `write` reads is in sight at `use`, with the same value."""
        if not set(map(id, self._scopes.get(name, ()))) <= set(map(id, self.context(use))):
            return False
        repeats = {
            id(loop) for loop in loops_in(self._own_context(write, use) + self._own_context(use, write))
        }
        between = (
            self.position(write) <= self.position(each) < self.position(use)
            or repeats & set(map(id, context))
            for each, context in self.flow.writes.get(name, ())
            if not isinstance(each, For)
        )
        return not any(between) or (self.symbols.types[name].rank > 0 and self.written_once(name))

    def _never_overwritten(self, name: str) -> bool:
        return all(isinstance(each, For) for each, _ in self.flow.writes.get(name, ())) or self.written_once(
            name
        )

    def _written_once(self, name: str) -> bool:
        """Whether each cell is set exactly once for each time that the variable is declared."""
        writes = self.flow.writes.get(name, ())
        if any(getattr(each, "op", "=") != "=" for each, _ in writes):
            return False
        depth = len(self._scopes.get(name, ()))
        uses = uses_in(self.body, lambda each: _cell(each) if name in written_by(each) else None)
        uses = [(indices, context[depth:]) for indices, context in uses]
        return coverage(self.symbols, shape(self.symbols, Name(name)), uses) == Cover.ONCE

    def _fills(self, write: Stmt, name: str, use: Stmt) -> bool:
        own = self._own_context(write, use)
        covers = coverage(self.symbols, shape(self.symbols, Name(name)), [(_cell(write), own)]) == Cover.ONCE
        return covers and name not in names_in(getattr(write, "value", None) or ())


def _cell(write: Stmt) -> tuple[Expr, ...]:
    return indices_of(write.target) if isinstance(write, Assign) else ()


def _misses(write: Stmt, indices: tuple[Expr, ...]) -> bool:
    """Whether the write is to a fixed cell other than this fixed cell."""
    pairs = zip(_cell(write), indices, strict=False)
    return any(
        not names_in([theirs, ours]) and difference(theirs, ours) not in (0, None) for theirs, ours in pairs
    )
