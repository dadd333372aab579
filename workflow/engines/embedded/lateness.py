"""What stanli knows while it builds a program, and what it must leave for run time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from workflow.engines.embedded.specialise import family_of
from workflow.engines.trees import declared_names
from workflow.language import (
    INT,
    Assign,
    Break,
    Call,
    Continue,
    Declare,
    Expr,
    For,
    ForEach,
    Function,
    If,
    Index,
    Name,
    Node,
    Program,
    Scope,
    Stmt,
    Tilde,
    While,
    children,
    walk,
)

Compound = If | For | ForEach | While | Scope
SHAPE_QUERIES = ("size", "num_elements", "rows", "cols", "dims")


@dataclass(frozen=True)
class Lateness:
    """For the blocks, or for one function. `varying` names what may be unknown until run time.

    `branching` names the families of the user's functions that may branch at run time. Where `rolls_loops`,
    a `for` may yet be written as a `while`. Except in a density, a late branch takes what encloses it along.
    """

    varying: frozenset[str] = frozenset()
    branching: frozenset[str] = frozenset()
    is_density: bool = False
    rolls_loops: bool = False

    def varies(self, expr: Node) -> bool:
        if isinstance(expr, Name):
            return expr.name in self.varying
        if isinstance(expr, Call) and expr.name in SHAPE_QUERIES:
            return False
        is_late_call = isinstance(expr, Call) and (
            expr.name.endswith(("_rng", "_lp", "target")) or family_of(expr.name) in self.branching
        )
        return is_late_call or any(map(self.varies, children(expr)))

    def steers(self, node: Node) -> bool:
        """Whether the path through this node itself may be chosen at run time."""
        if isinstance(node, If):
            return self.varies(node.condition)
        if isinstance(node, For):
            return self.rolls_loops or self.varies(node.lower) or self.varies(node.upper)
        if isinstance(node, Tilde):
            return node.family in self.branching or node.lower is not None or node.upper is not None
        return isinstance(node, While) or (isinstance(node, Call) and family_of(node.name) in self.branching)

    def is_late(self, statement: Compound) -> bool:
        """Whether stanli may compile the statement as a whole."""
        jumps = isinstance(statement, For | ForEach) and any(
            isinstance(node, Break | Continue) for node in walk(statement)
        )
        return any(map(self.steers, walk(statement) if jumps or not self.is_density else [statement]))


def find_lateness(program: Program) -> tuple[Lateness, Mapping[str, Lateness]]:
    """That of the blocks, and that of each function by its name. Takes a typed tree."""
    bodies: dict[str, tuple[Stmt, ...]] = {
        "": program.transformed_parameters + program.model + program.generated_quantities
    }
    for function in program.functions:
        bodies[function.name] = bodies.get(function.name, ()) + (function.body or ())
    varying = {owner: set(_never_known(body)) for owner, body in bodies.items()}
    varying[""] |= declared_names(program.parameters)
    found: dict[str, Lateness] = {}
    branching: frozenset[str] = frozenset()
    while True:
        grown = {
            owner: Lateness(frozenset(names), branching, bool(program.model))
            for owner, names in varying.items()
        }
        if grown == found:
            return found[""], found
        found = grown
        for owner, body in bodies.items():
            varying[owner].update(_set_late(body, found[owner]))
            for callee, argument in _passed_late(body, program.functions, found[owner]):
                varying[callee].add(argument)
            if owner and any(map(found[owner].steers, walk(body))):
                branching |= {family_of(owner)}
        rolled = replace(found[""], rolls_loops=True)
        varying[""].update(_set_late(program.generated_quantities, rolled))


def targets(body: Node | Iterable[Node]) -> Iterator[str]:
    for node in walk(body):
        if isinstance(node, Assign):
            target = node.target
            while isinstance(target, Index):
                target = target.base
            if isinstance(target, Name):
                yield target.name


def locals_in(node: Node | Iterable[Node]) -> set[str]:
    return {
        each.name if isinstance(each, Declare) else each.variable
        for each in walk(node)
        if isinstance(each, Declare | For | ForEach)
    }


def _never_known(body: Sequence[Stmt]) -> Iterator[str]:
    """stanli keeps track of a local int. Of other locals it does so only sometimes."""
    for node in walk(body):
        if isinstance(node, Declare) and node.type.unsized != INT:
            yield node.name
        elif isinstance(node, ForEach):
            yield node.variable


def _set_late(body: Sequence[Stmt], lateness: Lateness) -> Iterator[str]:
    for node in walk(body):
        if isinstance(node, Assign | Declare) and node.value and lateness.varies(node.value):
            yield from (node.name,) if isinstance(node, Declare) else targets(node)
        elif isinstance(node, Compound) and lateness.steers(node):
            yield from set(targets(node)) - (locals_in(node) if isinstance(node, If) else set())
            if isinstance(node, For):
                yield node.variable


def _passed_late(
    body: Sequence[Stmt], functions: Sequence[Function], lateness: Lateness
) -> Iterator[tuple[str, str]]:
    """Each function and argument that is given a varying value. One passed to a solver may get any."""
    for node in walk(body):
        if not isinstance(node, Call | Tilde | Name):
            continue
        family = node.family if isinstance(node, Tilde) else family_of(node.name)
        for function in (each for each in functions if family_of(each.name) == family):
            given: Sequence[Expr] = node.args if isinstance(node, Call) else ()
            if isinstance(node, Tilde) and node.lower is None and node.upper is None:
                given = (node.variate, *node.args)
            for position, argument in enumerate(function.arguments):
                if position >= len(given) or lateness.varies(given[position]):
                    yield function.name, argument.name
