"""Cutting a program down to the statements that a product needs."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from workflow.derive.refusal import Check
from workflow.derive.symbols import Symbols, as_local
from workflow.derive.syntax import (
    Block,
    bodies,
    declared_in,
    each_block,
    own_parts,
    renamed,
    set_up_by,
    statements_in,
    transform,
    with_bodies,
    written_by,
    written_in,
)
from workflow.language import (
    Assign,
    Break,
    CallStmt,
    Comment,
    Continue,
    Declare,
    For,
    If,
    Scope,
    Stmt,
    Unary,
    While,
    names_in,
)


def standalone(symbols: Symbols, body: Block, wanted: Collection[str], stale: Collection[str] = ()) -> Block:
    """The code that computes `wanted`, to run after transformed data and transformed parameters.

    Their variables exist already. One is computed again, as a local, only if it is `stale`,
    or if the code reads it on the way to its final value.
    """
    existing = set(symbols.blocks) - set(stale) - set(wanted)
    while True:
        marked = transform(body, lambda each, _: _marked(each, existing))  # noqa: B023
        kept = prune(marked, wanted)
        if not (unfinished := _read_too_early(kept)):
            break
        existing -= unfinished
    kept = prune(transform(kept, lambda each, _: () if isinstance(each, _Write) else None), wanted)
    again = sorted(declared_in(kept) & set(symbols.blocks) - set(wanted))
    return renamed(kept, {name: symbols.local(name, symbols.sized[name]).name for name in again})


@dataclass(frozen=True)
class _Write(Stmt):
    """Stands where an existing variable was given a value."""

    name: str


def _marked(statement: Stmt, existing: set[str]) -> Block | None:
    if set_up_by(statement) & existing:
        return tuple(_Write(name) for name in sorted(written_by(statement)))
    if isinstance(statement, CallStmt) and not isinstance(statement, Check):
        return ()
    return (as_local(statement),) if isinstance(statement, Declare) else None


def _read_too_early(block: Block) -> set[str]:
    """What is read by a top-level statement, and written by that or a later one."""
    read: set[str] = set()
    early: set[str] = set()
    for statement in block:
        inside = list(statements_in((statement,)))
        working = (each for each in inside if not bodies(each) or _does_work(each))
        read |= names_in(map(own_parts, working))
        early |= read & {each.name for each in inside if isinstance(each, _Write)}
    return early


def _does_work(statement: Stmt) -> bool:
    return any(not bodies(each) and not isinstance(each, _Write) for each in statements_in((statement,)))


def prune(body: Block, wanted: Collection[str]) -> Block:
    """Keep what the `wanted` variables need, and every statement that has an effect besides assigning."""
    live = set(wanted)
    setters = defaultdict(list)
    for statement in statements_in(body):
        if isinstance(statement, Assign | Declare):
            for name in set_up_by(statement):
                setters[name].append(statement)
    while True:
        # Following chains of assignments here saves a pass over the body for each of their links.
        pending = list(live)
        while pending:
            new = names_in(setters.pop(pending.pop(), ())) - live
            live |= new
            pending += new
        kept = _keep(body, live)
        read = live | names_in(own_parts(e) for e in statements_in(kept) if not bodies(e) or _does_work(e))
        if read == live:
            return each_block(kept, _open_scopes)
        live = read


class Dependencies:
    """For cutting many small pieces from one long body, without going through all of it for each."""

    def __init__(self, body: Block) -> None:
        self._body = body
        self._reads = [names_in(each) for each in body]
        self._setters: dict[str, set[int]] = defaultdict(set)
        for position, statement in enumerate(body):
            for name in declared_in((statement,)) | written_in((statement,)):
                self._setters[name].add(position)

    def around(self, positions: Iterable[int]) -> Block:
        """These statements of the body and those that set what they read, directly or not, in order."""
        found, seen = set(positions), set[str]()
        pending = list(found)
        while pending:
            names = self._reads[pending.pop()] - seen
            new = {position for name in names for position in self._setters[name]} - found
            seen |= names
            found |= new
            pending += new
        return tuple(self._body[position] for position in sorted(found))


def _keep(block: Block, live: set[str]) -> Block:
    kept: list[Stmt] = []
    for statement in block:
        if isinstance(statement, Declare):
            needed = statement.name in live
        elif isinstance(statement, Assign):
            needed = bool(written_by(statement) & live)
        elif bodies(statement):
            statement = with_bodies(statement, lambda body: _keep(body, live))
            inside = [each for each in statements_in(sum(bodies(statement), ())) if not bodies(each)]
            jumps = (Break, Continue) if isinstance(statement, For | While) else ()
            needed = any(not isinstance(each, (Declare, Comment, *jumps)) for each in inside)
            if isinstance(statement, If) and not statement.then:
                condition = Unary("!", statement.condition)
                statement = replace(statement, condition=condition, then=statement.otherwise, otherwise=())
        else:
            needed = True
        if needed:
            kept.append(statement)
    return tuple(kept)


def _open_scopes(block: Block) -> Block:
    """Braces stay only round declarations that have other statements beside them."""
    opened: list[Stmt] = []
    for each in block:
        opened += (
            each.body
            if isinstance(each, Scope) and (len(block) == 1 or not _declares(each.body))
            else (each,)
        )
    return tuple(opened)


def _declares(block: Block) -> bool:
    return any(isinstance(each, Declare) for each in block)


def scoped(block: Block) -> Block:
    """The block with its locals out of sight of what follows."""
    return (Scope(block),) if _declares(block) else block


def reads_any(block: Block, names: Collection[str]) -> Stmt | None:
    """The first statement that itself reads one of `names`."""
    return next((each for each in statements_in(block) if names_in(own_parts(each)) & set(names)), None)
