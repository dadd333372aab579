"""A model block with the same density, up to a constant, and a faster gradient."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from workflow.derive.elements import ELEMENTWISE_FUNCTIONS
from workflow.derive.faster.functions import helper_functions
from workflow.derive.faster.reading import Place, Reader
from workflow.derive.faster.rules import Kind, Rules
from workflow.derive.faster.tables import SWITCH, Preparation
from workflow.derive.faster.terms import terms_of
from workflow.derive.lower.normalise import normalise
from workflow.derive.slicing import prune
from workflow.derive.symbols import Symbols, unconstrained
from workflow.derive.syntax import Block, calls_in, declared_in, loops_in, set_up_by, statements_in
from workflow.language import (
    Call,
    CallStmt,
    Declare,
    Function,
    Increment,
    Node,
    Program,
    Span,
    Stmt,
    Tilde,
    names_in,
    rewrite,
    walk,
)

__all__ = ["SWITCH", "Faster", "Kind", "Rewrite", "faster_model", "variables_set_by"]

# Each takes up to 80 lines to prepare its data, and compile time grows faster than the program.
MOST_REWRITES = 10

_NEVER_THROW = ELEMENTWISE_FUNCTIONS - {"log1p", "log1m", "inv_Phi"} | {
    "rep_vector",
    "dot_product",
    "to_vector",
}


@dataclass(frozen=True)
class Rewrite:
    span: Span | None
    kinds: tuple[Kind, ...]
    was_looped: bool


@dataclass(frozen=True)
class Faster:
    """`prepared` is transformed data, which reads SWITCH. The model needs none of the transformed parameters
    that are `skipped`.
    """

    model: Block
    prepared: Block
    functions: tuple[Function, ...]
    skipped: frozenset[str]
    rewrites: tuple[Rewrite, ...]


def faster_model(program: Program, wanted: Collection[Kind] = tuple(Kind)) -> Faster | None:
    """Rewrites each statement that gains in one of the `wanted` ways; None if there is none, or too many."""
    run = (*program.functions, *program.transformed_parameters, *program.model)
    # What is printed, and what target() gives, depends on the order of the statements and on constants.
    if any(each.name in ("print", "target") for each in calls_in(run)):
        return None
    taken = {getattr(each, "name", "") for each in walk(program)}
    if any(each.name in taken for each in helper_functions()):
        return None
    found, needed = _attempt(program, wanted, ())
    # What has to be computed anyway is better looked up.
    return _attempt(program, wanted, needed)[0] if found and needed else found


def _attempt(
    program: Program, wanted: Collection[Kind], kept: Collection[str]
) -> tuple[Faster | None, set[str]]:
    """Also the variables that were written into terms, and yet are still needed."""
    symbols = Symbols(program)
    preparation, reader = Preparation(symbols), Reader(symbols, kept)
    rewrites: list[Rewrite] = []

    def rule(statement: Tilde | Increment, place: Place) -> Block | None:
        rules, start = Rules(preparation), len(preparation.code)
        terms = terms_of(symbols, statement, place) or []
        code = tuple(each for term in terms for each in rules.code_for(term))
        if rules.used.isdisjoint(wanted) or not any(term.rows for term in terms):
            del preparation.code[start:]
            return None
        kinds = tuple(each for each in Kind if each in rules.used)
        rewrites.append(Rewrite(statement.span, kinds, bool(loops_in(place.context))))
        return code

    reader.read(_normalised(symbols, program.transformed_parameters, top=True), lambda *_: None)
    model = reader.read(_normalised(symbols, program.model, top=False), rule)
    if not 0 < len(rewrites) <= MOST_REWRITES:
        return None, set()
    inlined = reader.resolve.inlined
    model = prune(model, declared_in(model) - inlined)
    skipped = _unread(
        program.transformed_parameters,
        {name for name in inlined - names_in(model) if symbols.types[name].rank},
    )
    called = {each.name for each in calls_in(preparation.code)}
    functions = tuple(each for each in helper_functions() if each.name in called)
    found = Faster(model, preparation.switched(), functions, skipped, tuple(rewrites))
    computed = declared_in(model) | declared_in(program.transformed_parameters)
    return found, {name for name in inlined & computed - skipped if symbols.types[name].rank}


def _normalised(symbols: Symbols, block: Block, top: bool) -> Block:
    """But with `_lupdf` as it was written: inside a mixture, its constants matter."""
    names = {each.span: each.name for each in calls_in(block) if each.name.endswith(("_lupdf", "_lupmf"))}

    def restore(node: Node) -> Node:
        return replace(node, name=names[node.span]) if isinstance(node, Call) and node.span in names else node

    return rewrite(normalise(symbols, block, {}, top=top), restore)


def variables_set_by(statement: Stmt) -> set[str]:
    """Those that outlive the statement."""
    inside = {name for each in statements_in((statement,)) for name in set_up_by(each)}
    return inside if isinstance(statement, Declare) else inside - declared_in((statement,))


def _unread(block: Block, candidates: set[str]) -> frozenset[str]:
    """The transformed parameters that nothing else reads, and that can reject no point."""
    unchecked = (
        each for each in block if isinstance(each, Declare) and each.type == unconstrained(each.type)
    )
    names = candidates & {each.name for each in unchecked}
    while True:
        needed: set[str] = set()
        for statement in block:
            acts = any(isinstance(each, CallStmt | Increment) for each in walk(statement))
            throws = any(each.name not in _NEVER_THROW for each in calls_in(statement))
            if acts or throws or not variables_set_by(statement) <= names:
                needed |= variables_set_by(statement) | names_in(statement)
        if needed.isdisjoint(names):
            return frozenset(names)
        names -= needed
